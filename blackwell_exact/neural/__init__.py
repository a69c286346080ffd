"""From trained networks to experiments."""
