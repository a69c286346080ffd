"""Reading users' files: tables, arrays, labels and whole models' layers."""
