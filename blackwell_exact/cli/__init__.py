"""The `blackwell` command."""
