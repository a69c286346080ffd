"""The reference: each word of the claim language and each public name, by topic."""
