"""One module for each family of statements that the checker can confirm."""
