"""Reading tables and arrays, and writing files."""
