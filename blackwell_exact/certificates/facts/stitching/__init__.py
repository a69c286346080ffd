"""Statements about stitching a representation into a network."""
