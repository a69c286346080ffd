"""Claim words for information, and for the orders below Blackwell's."""

from typing import Any

from blackwell_exact.information import divergences, entropy, order_words

_AMOUNTS = "entropy mutual_information independent markov function_of"
_DIVERGENCES = "kl renyi total_variation chi_squared squared_hellinger"
WORDS: dict[str, Any] = {
    **order_words.WORDS,
    **{name: getattr(entropy, name) for name in _AMOUNTS.split()},
    **{name: getattr(divergences, name) for name in _DIVERGENCES.split()},
}
ATTRIBUTES = order_words.ATTRIBUTES
