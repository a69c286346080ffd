"""Blackwell's order and Le Cam's deficiency."""
