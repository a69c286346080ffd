"""Claims, certificates and laws as a file that Lean checks. Nothing here needs to be trusted."""
