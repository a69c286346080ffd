"""The claim language: from a claim's text to the questions that it asks, and to its truth."""
