"""From activations to finitely many cells, and so to counts."""
