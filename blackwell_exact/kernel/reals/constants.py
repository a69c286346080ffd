"""The sign of a form with no parameter: from ever more digits, or from an exact identity."""

from collections.abc import Callable, Iterator
from fractions import Fraction

from blackwell_exact.kernel.errors import Undecided
from blackwell_exact.kernel.meter import spend
from blackwell_exact.kernel.rational_functions import ANY_SIGN, POSITIVE, Signs
from blackwell_exact.kernel.reals.bounds import Bounds, Precision, signs_in
from blackwell_exact.kernel.reals.forms import Form, grouped
from blackwell_exact.kernel.reals.identities import refined

FIRST_DIGITS, DIGITS = 20, 2_560
LOG_WORK = 2 * 10**9  # atoms x digits squared
SQUARED_ROOTS = 5
_BEFORE_SQUARING = 80


def tightening(form: Form, most: int = DIGITS) -> Iterator[tuple[int, Bounds]]:
    """Its bounds, with twice the digits each time."""
    digits = FIRST_DIGITS
    while digits <= most and len(form.atoms) * digits**2 <= LOG_WORK:
        spend(len(form.top) * 20 + len(form.atoms) * digits**2 // 100)
        yield digits, Precision(digits).enclose(form)
        digits *= 2


def plain_sign(form: Form) -> int | None:
    """The sign of its top, if every term plainly has that sign."""
    signs = {1 if size > 0 else -1 for size in form.top.values()} or {0}
    are_positive = all(atom.is_positive for monomial in form.top for atom, _ in monomial)
    return signs.pop() if len(signs) == 1 and are_positive else None


def possible_signs(form: Form, wanted: Signs | None = None, most: int = DIGITS) -> Signs:
    """Narrowed until one is left, or until they lie all inside or all outside `wanted`."""
    below = plain_sign(Form(form.bottom)) or sign_of(Form(form.bottom))
    form, found = Form(form.top) * below, ANY_SIGN
    if (sign := plain_sign(form)) is not None:
        return frozenset({sign})
    for digits, bounds in tightening(form, most):
        found &= signs_in(bounds)
        if len(found) == 1 or (wanted and (found <= wanted or not found & wanted)):
            break
        if digits == FIRST_DIGITS and (simpler := refined(form, is_positive)) != form:
            return possible_signs(simpler, wanted, most)
        if digits == _BEFORE_SQUARING and (sign := by_squaring(form, sign_of)) is not None:
            return frozenset({sign})
    return found


def has_sign(form: Form, wanted: Signs, most: int = DIGITS) -> bool:
    found = possible_signs(form, wanted, most)
    if found <= wanted or not found & wanted:
        return found <= wanted
    raise _unsettled()


def sign_of(form: Form, most: int = DIGITS) -> int:
    found, *others = possible_signs(form, None, most)
    if others:
        raise _unsettled()
    return found


def is_positive(form: Form) -> bool:
    return has_sign(form, POSITIVE)


def _unsettled() -> Undecided:
    return Undecided(
        "the proved bounds on two real numbers overlap at every precision, and no law of "
        "logarithms, exponentials or roots shows them to be equal"
    )


def by_squaring(form: Form, sign: Callable[[Form], int]) -> int | None:
    """The sign of a + b sqrt(r) from those of a, b and a^2 - b^2 r, if it has only square roots."""
    roots = [atom for atom in form.atoms if atom.kind == "root"]
    powers = {power for x in form.top for atom, power in x if atom.kind == "root"}
    if powers != {Fraction(1, 2)} or len(roots) > SQUARED_ROOTS:
        return None
    root = max(roots, key=len)  # so that it stands inside no other
    parts = grouped(form.top, root.__ne__)
    a, b = Form(parts.get((), {})), Form(parts[((root, Fraction(1, 2)),)])
    first, second = sign(a), sign(b)
    return first * sign(a * a - b * b * root.argument) if first * second < 0 else first or second
