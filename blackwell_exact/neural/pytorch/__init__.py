"""Everything that takes a PyTorch module, and so needs the torch extra."""
