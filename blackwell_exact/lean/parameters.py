"""Dominance along one real parameter, by garblings whose entries are rational functions of it.

On an interval, let u and v be the distances to its ends. A polynomial with no root inside has
coefficients of one sign in u and v, once it is multiplied by a high enough power of u + v (Pólya).
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any

from flint import fmpq, fmpq_poly

from blackwell_exact.errors import Undecided
from blackwell_exact.kernel.numbers import as_text, common_denominator
from blackwell_exact.kernel.polynomials import Root
from blackwell_exact.kernel.rules.parametric import cells_of
from blackwell_exact.kernel.rules.terms import Term, make, number, subterms
from blackwell_exact.language.certificate import Wording, read_witness
from blackwell_exact.language.run import judging
from blackwell_exact.language.sentence import Range
from blackwell_exact.lean.data import at_most, listed
from blackwell_exact.lean.instances import Prover
from blackwell_exact.lean.logic import unfolded
from blackwell_exact.lean.statements import camel, joined
from blackwell_exact.parametric.line import divide_line

DEGREE = 24  # of the polynomials that Lean multiplies out
PRODUCTS = 600  # states x signals x signals
PIECES = 21

Ends = tuple[Fraction | None, Fraction | None]
_SIGNS = ("+", "-", "*", "/", "**", "@")
_RULES = (
    "Nat.forall_lt_succ_right, sum, polynomial, matrix, table, vector, rational_div, "
    "rational_numeral"
)


def _written(term: Term, values: dict[Term, Any]) -> str:
    """In the claim language, with the parameter as t and the signals as Lean numbers them."""
    word, parts = term.word, [_written(each, values) for each in term.parts]
    if word in ("number", "variable", "given"):
        return "t" if word == "variable" else f"({listed(values.get(term, term.label))})"
    if word == "/" and any(each.word == "variable" for each in subterms(term.parts[1:])):
        raise Undecided("an entry in it is divided by a parameter")
    if word in _SIGNS or word == "neg":
        return f"({'-' * (word == 'neg')}{f' {word} '.join(parts)})"
    if word in ("row", "entrywise"):
        return f"[{', '.join(parts)}]"
    if word == "copies":
        return (
            f"product({', '.join([f'blank(len({parts[0]}))', *parts[:1] * term.parts[1].label])})"
        )
    if word == "mixture":
        return "mixture([{0}, {1}], [{2}, 1 - {2}])".format(*parts)
    if term.sort == "number" or word == "minimal":
        raise Undecided(f"an entry in it depends on the parameter through {word}")
    return f"{word}({', '.join(parts)})"


def _at(term: Term, parameter: Term, value: Term) -> Term:
    if term == parameter:
        return value
    parts = [_at(each, parameter, value) for each in term.parts]
    return Term(term.word, term.sort, parts, term.label, term.states, term.signals)


def along_line(prover: Prover, body: Term, parameter: Term, within: Range) -> dict[Term, str]:
    """For each dominance in the body, the stretches on which it holds, with Lean's proofs."""
    steps: dict[Term, str] = {}
    for term in subterms([body]):
        if term.word == "equivalent" and (both := unfolded(term)):
            meaning = make("iff", term, both)
            steps[meaning] = f"show {prover.spell(meaning)} from Iff.rfl"
    for term in list(subterms([body, *steps])):
        if term.word == "dominates" and parameter in subterms([term]):
            for where, proof in _pieces(prover, term, parameter, within):
                step = make("implies", where, term)
                name = prover.spell(parameter)
                fact = prover.fact(f"∀ {name} : F, {prover.spell(step)}", proof)
                steps[step] = f"{fact} {name}"
    return steps


def _pieces(
    prover: Prover, term: Term, parameter: Term, within: Range
) -> Iterator[tuple[Term, str]]:
    ends = [("t >=", within.low), ("t <=", within.high)]
    bounds = [f"{side} {as_text(end)}" for side, end in ends if end is not None]
    # As plain matrices, since two products are otherwise compared by factors, with no garbling.
    check = "dominates(Matrix({}), Matrix({}))".format(
        *[_written(x, prover.data.values) for x in term.parts]
    )
    # With no cut at all, one at 0 gives each interval an end.
    wording = Wording((), "for_all", ("t in reals",), (*bounds, "t < 0 or t >= 0"), (check,))
    with judging(None):  # type: ignore[arg-type]
        line, _ = divide_line(sentence := wording.sentence())
        verdicts = line.partition(sentence).verdicts
    at_most(PIECES, verdicts.count("holds"), "pieces of the parameter's range")
    for cell, piece, verdict in zip(cells_of("t", line.cuts, len(verdicts)), line.pieces, verdicts):
        low, high = cell.lower, cell.upper
        if verdict != "holds" or isinstance(low, Root) or isinstance(high, Root):
            continue
        if low is not None and low == high:
            at_point = prover.show(_at(term, parameter, number(low))).proof
            yield make("==", parameter, number(low)), f"by rintro _ rfl; exact {at_point}"
            continue
        (answer,) = read_witness(piece or {}, cell)
        sides = [make("<", number(low), parameter)] if low is not None else []
        sides += [make("<", parameter, number(high))] if high is not None else []
        yield joined("and", sides), _on_interval(prover, term, parameter, (low, high), answer.fact)


def _on_interval(prover: Prover, term: Term, parameter: Term, ends: Ends, fact: Any) -> str:
    at_most(PRODUCTS, len(fact.P) * fact.P.shape[1] * fact.Q.shape[1], "products under a parameter")
    *tops, bottom = _positive([entry for row in fact.garbling for entry in row], *ends)
    width, name = fact.garbling.shape[1], prover.spell(parameter)
    rows = [tops[start : start + width] for start in range(0, len(tops), width)]
    low, high = (end is not None and prover.spell.argument(number(end)) for end in ends)
    u, v = f"({name} - {low})" if low else "1", f"({high} - {name})" if high else "1"
    built = [
        x.label if x.word == "given" else camel(x.word)
        for x in subterms(term.parts)
        if x.sort == "experiment"
    ]
    unfold = dict.fromkeys(
        [*built, *["erasure"] * ("bec" in built), *["product", "blank"] * ("copies" in built)]
    )
    rules = ", ".join(unfold).replace("@", "times")
    return (
        f"by\n  intro {name} _\n  refine by_polynomials {u} {v} (by grind only) (by grind only)\n"
        f"    {listed(rows)} {listed(bottom)} (by decide) ?_ ?_\n"
        f"  all_goals simp [{_RULES}, {rules}] <;> and_intros <;> grind only"
    )


def _positive(
    entries: Sequence[Any], low: Fraction | None, high: Fraction | None
) -> list[list[int]]:
    """Their numerators, and last their denominator, by rising powers of u and falling of v."""
    fractions = [
        (_polynomial(x.top), _polynomial(x.bottom))
        if hasattr(x, "top")
        else (fmpq_poly([_number(x)]), fmpq_poly([1]))
        for x in entries
    ]
    common = reduce(lambda a, b: a * b // a.gcd(b), [bottom for _, bottom in fractions])
    each = [top * (common // bottom) for top, bottom in fractions] + [common]
    # In t = u / v, the parameter is `above` / `below`.
    t = fmpq_poly([0, 1])
    if high is None:
        above, below = _number(low) + t, fmpq_poly([1])
    else:
        above, below = (
            (_number(high) * t - 1, t) if low is None else (_number(low) + _number(high) * t, 1 + t)
        )
    degree = max(p.degree() for p in each)
    each = [
        sum([p[j] * above**j * below ** (degree - j) for j in range(degree + 1)], 0 * t)
        for p in each
    ]
    each = [p * (1 if each[-1](1) > 0 else -1) for p in each]
    while any(c < 0 for p in each for c in p.coeffs()):
        each, degree = [p * (1 + t) for p in each], degree + 1
        at_most(DEGREE, degree, "powers of the parameter in a garbling")
    flat, _ = common_denominator(
        [Fraction(int(p[j].p), int(p[j].q)) for p in each for j in range(degree + 1)]
    )
    return [list(flat[start : start + degree + 1]) for start in range(0, len(flat), degree + 1)]


def _number(value: Any) -> Any:
    return fmpq(value.numerator, value.denominator)


def _polynomial(given: Any) -> Any:
    terms = given.to_dict()
    return fmpq_poly([terms.get((power,), 0) for power in range(given.total_degree() + 1)])
