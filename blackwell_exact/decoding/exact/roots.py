"""The real roots of rational polynomials, as exact numbers."""

from itertools import pairwise

from flint import fmpq, fmpq_poly, fmpz_poly

from blackwell_exact.decoding.exact.algebraic import Algebraic, Roots, algebraic


def irreducible_factors(polynomial: fmpq_poly) -> list[tuple[fmpz_poly, int]]:
    """Each factor, with a positive leading coefficient, and its multiplicity."""
    return list(polynomial.numer().factor()[1])


def root(factor: fmpz_poly, place: int) -> Algebraic:
    """A real root of an irreducible polynomial, numbered upwards from 0."""
    coefficients = factor.coeffs()
    if len(coefficients) == 2:
        return algebraic(fmpq(-coefficients[0], coefficients[1]))
    if len(coefficients) == 3:
        c, b, a = coefficients
        spread = algebraic(fmpq(b * b - 4 * a * c, 4 * a * a)).sqrt()
        return algebraic(fmpq(-b, 2 * a) + (spread if place else -spread))
    return algebraic(Roots(tuple(map(int, coefficients)), (place,)))


def positive_root_sum(polynomial: fmpq_poly) -> Algebraic:
    """The sum of the positive roots, where all roots are real. If it is rational, plainly so."""
    parts = [count * _positive_part(factor) for factor, count in irreducible_factors(polynomial)]
    return algebraic(sum(parts[1:], parts[0]) if parts else 0)


def _positive_part(factor: fmpz_poly) -> Algebraic:
    coefficients, degree = factor.coeffs(), factor.degree()
    signs = [value > 0 for value in coefficients if value]
    positive = sum(a != b for a, b in pairwise(signs))  # Descartes' rule, exact here
    if positive == 0:
        return algebraic(0)
    if positive == degree:
        return algebraic(fmpq(-coefficients[-2], coefficients[-1]))
    if positive == 1:
        return root(factor, degree - 1)
    if degree == 4 and not any(coefficients[1::2]):  # (r + s)^2 = r^2 + s^2 + 2 sqrt(r^2 s^2)
        c, _, b, _, a = coefficients
        return algebraic(fmpq(-b, a) + 2 * algebraic(fmpq(c, a)).sqrt()).sqrt()
    return algebraic(Roots(tuple(map(int, coefficients)), tuple(range(degree - positive, degree))))
