"""Blackwell's order, deficiency, and the orders near them."""
