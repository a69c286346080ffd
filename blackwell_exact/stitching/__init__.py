"""Exact stitching penalties of finite networks."""
