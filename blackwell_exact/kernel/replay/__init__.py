"""Rules that repeat a search. The proposer shares this code, so `check` says when it ran."""
