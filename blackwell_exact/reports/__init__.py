"""Results as text, JSON, Markdown, HTML and pictures."""
