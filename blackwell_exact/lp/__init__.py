"""Linear and convex programs. They only propose: nothing here decides a verdict."""
