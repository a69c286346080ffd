"""Facts as JSON data."""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from fractions import Fraction
from math import gcd
from typing import Any

from blackwell_exact.kernel.facts import Fact
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import Symbolic, are_whole, as_text, fingerprint
from blackwell_exact.kernel.reading import FORMAT, VERSION, Json


def encode(fact: Fact[Any]) -> dict[str, Json]:
    return {"format": FORMAT, "version": VERSION, **to_data(fact)}


def to_data(value: Any) -> Json:
    if isinstance(value, Matrix):
        return list(map(_row_to_data, value.numerators, value.denominators))
    if isinstance(value, Fraction | Symbolic):
        return as_text(value)  # type: ignore[arg-type]
    if isinstance(value, tuple | list):
        return list(map(to_data, value))
    if is_dataclass(value):
        given = {field.name: getattr(value, field.name) for field in fields(value)}
        data = {name: to_data(item) for name, item in given.items() if item is not None}
        return {"kind": value.kind, **data} if isinstance(value, Fact) else data
    return value


def _row_to_data(row: Sequence[int], denominator: int) -> list[str]:
    if not are_whole(row) or denominator.bit_length() > 1000:
        entries = Matrix.from_integers([row], [denominator])[0]
        return list(map(as_text, entries))
    return [
        as_text(entry // factor)
        if (factor := gcd(entry, denominator)) == denominator
        else f"{as_text(entry // factor)}/{denominator // factor}"
        for entry in row
    ]


def mark(value: Any) -> str:
    """To follow a description that leaves part of the value out, so that no two look alike."""
    return f" {fingerprint(repr(to_data(value)))}"
