"""Reading and judging claims."""
