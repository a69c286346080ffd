"""`python -S -m blackwell_exact.kernel FILE...` checks certificates with nothing installed."""

import sys
from typing import Any

from blackwell_exact.kernel.errors import InputError, InvalidCertificate, Undecided
from blackwell_exact.kernel.facts import REPLAYED, Fact
from blackwell_exact.kernel.numbers import printable
from blackwell_exact.kernel.reading import decode, load

STATUSES = ("VALID", "INVALID", "UNREADABLE", "UNFINISHED")  # by exit status
FAILURES = InvalidCertificate, InputError, Undecided  # in the same order


def confirm(fact: Fact[Any]) -> str:
    """Check the fact. Say what it proves, and name any search that the check had to repeat."""
    REPLAYED.set(replayed := set[str]())
    try:
        _, statement = fact.established(), fact.statement()
    except (ArithmeticError, AttributeError, RecursionError, TypeError) as error:
        raise InvalidCertificate(f"a number or a fact cannot stand there ({error})") from None
    notes = [f"Checked by repeating a search, with the proposer's code: {x}." for x in replayed]
    return "\n".join([statement, *sorted(notes)])


def status_of(error: Exception) -> tuple[int, str]:
    return [isinstance(error, each) for each in FAILURES].index(True) + 1, str(error)


def report(title: str, text: str) -> None:
    print(*map(printable, [title, *text.split("\n")]), sep="\n    ")


def _check(file: str) -> int:
    try:
        status, text = 0, confirm(decode(load(file)))
    except FAILURES as error:
        status, text = status_of(error)
    report(f"{file}  {STATUSES[status]}", text)
    return status


if __name__ == "__main__":
    sys.exit(min(filter(None, map(_check, sys.argv[1:])), default=0) if sys.argv[1:] else __doc__)
