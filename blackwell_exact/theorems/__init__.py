"""Sentences about every finite size: proofs from laws, and small counterexamples."""
