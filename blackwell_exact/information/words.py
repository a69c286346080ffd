"""Claim words for information, and for the orders below Blackwell's."""

from typing import Any

from blackwell_exact.information import order_words
from blackwell_exact.information.entropy import entropy, mutual_information
from blackwell_exact.language.run import by_name

WORDS: dict[str, Any] = {**order_words.WORDS, **by_name(entropy, mutual_information)}
ATTRIBUTES = order_words.ATTRIBUTES
