"""Saving certificates, and rechecking saved ones with no solver."""

import json
from os import PathLike
from typing import Any

from blackwell_exact.certificates.checker import require
from blackwell_exact.certificates.format import Json, decode
from blackwell_exact.certificates.result import Result
from blackwell_exact.disk import read_text, write_atomically
from blackwell_exact.errors import InvalidCertificate


class Confirmation(Result[Any]):
    """A certificate that passed. It prints as the statement that it proves."""

    def summary(self) -> str:
        return self.fact.statement()

    def __bool__(self) -> bool:
        return True


def check(certificate: dict[str, Json] | str | PathLike[str]) -> Confirmation:
    """Recheck a certificate, given as JSON data or a path. Raises InvalidCertificate."""
    return Confirmation(
        decode(load(certificate) if isinstance(certificate, str | PathLike) else certificate)
    )


def save(certificate: dict[str, Json], path: str | PathLike[str]) -> None:
    write_atomically(path, json.dumps(certificate) + "\n")


def load(path: str | PathLike[str]) -> Json:
    text = read_text(path)
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise InvalidCertificate(f"not valid JSON: {error}") from None


def _without_repeats(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    # Otherwise a reader could see one value while the checker confirms another.
    record = dict(pairs)
    require(len(record) == len(pairs), "a key appears twice")
    return record
