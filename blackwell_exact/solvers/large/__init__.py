"""The interior-point method for large pairs, and its repair to exact witnesses."""
