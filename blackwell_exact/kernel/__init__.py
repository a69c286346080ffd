"""All that decides a verdict, on the standard library alone."""
