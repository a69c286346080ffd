"""The certificate format and the checker, on the standard library alone."""
