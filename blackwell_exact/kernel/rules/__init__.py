"""The kinds of fact, by topic, each beside the theorem that justifies it."""
