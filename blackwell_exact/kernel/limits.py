"""Limits on size, set above real use, so that a hostile file gets a quick refusal."""

from blackwell_exact.kernel.errors import InputError

INPUT_DIGITS = 10_000  # of a number that a user writes, exponent included
CERTIFICATE_DIGITS = 200_000  # of a computed number or a common denominator
MATRIX_ENTRIES = 20_000_000
MATRIX_DIGITS = 400_000_000  # in all the entries of a computed experiment
NESTING = 100
FILE_BYTES = 500_000_000


def at_most(limit: int, size: int, what: str) -> None:
    if size > limit:
        shown = f"{size:,}" if size < 10**18 else "more than 10^18"
        raise InputError(f"too many {what}: {shown}, where the limit is {limit:,}")


def computed_matrix(entries: int, bits_each: int) -> None:
    """Refuse, before it is built, a matrix with too many entries or digits."""
    at_most(MATRIX_ENTRIES, entries, "entries in the resulting matrix")
    at_most(CERTIFICATE_DIGITS, bits_each * 3 // 10, "digits in an entry of the resulting matrix")
    at_most(MATRIX_DIGITS, entries * bits_each * 3 // 10, "digits in the resulting matrix")


def witness(entries: int, denominator: int) -> None:
    digits = entries * denominator.bit_length() * 3 // 10
    at_most(10 * MATRIX_DIGITS, digits, "digits in a matrix over one denominator")
