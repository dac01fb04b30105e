"""Near-minimax polynomials whose coefficients are floats of a given precision."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import mpmath as mp

Real: TypeAlias = mp.mpf
Function = Callable[[Real], Real]

NODES_PER_TERM = 12
REWEIGHTINGS = 12


@dataclass(frozen=True)
class Problem:
    """Approximate `function` on `low..high`, making `weight` times the error small."""

    function: Function
    weight: Function
    low: Real
    high: Real


def rounded(value: Real, bits: int, rounding: str = "n") -> Real:
    """The value with `bits` significant bits, by one of mpmath's rounding modes."""
    return mp.fadd(value, 0, prec=bits, rounding=rounding)


def fit(problem: Problem, degree: int, bits: int) -> tuple[list[Real], Real]:
    """The coefficients, highest power first, and their largest weighted error.

    Lawson's method: least squares on Chebyshev nodes, each round stressing the nodes that the last served worst.
    """
    count = NODES_PER_TERM * (degree + 1)
    middle, radius = (problem.low + problem.high) / 2, (problem.high - problem.low) / 2
    nodes = [middle + radius * mp.cospi(Real(2 * i + 1) / (2 * count)) for i in range(count)]
    values = [problem.function(x) for x in nodes]
    weights = [abs(problem.weight(x)) for x in nodes]

    def errors(coefficients: list[Real]) -> list[Real]:
        return [w * abs(horner(coefficients, x) - y) for x, y, w in zip(nodes, values, weights, strict=True)]

    stress = [w * w for w in weights]
    for _ in range(REWEIGHTINGS):
        exact = least_squares(nodes, values, stress, degree, mp.mp.prec)
        stress = [s * e for s, e in zip(stress, errors(exact), strict=True)]
    coefficients = least_squares(nodes, values, stress, degree, bits)
    return coefficients, max(errors(coefficients))


def horner(coefficients: list[Real], x: Real) -> Real:
    total = Real(0)
    for coefficient in coefficients:
        total = total * x + coefficient
    return total


def least_squares(nodes: list[Real], values: list[Real], stress: list[Real], degree: int, bits: int) -> list[Real]:
    """Solves the normal equations, highest power first.

    Back substitution finds the constant term first and rounds each coefficient as it goes, so the higher terms make
    up for the rounding of the lower ones.
    """
    moments, projections, terms = [], [], stress
    for _ in range(2 * degree + 1):
        moments.append(mp.fsum(terms))
        projections.append(mp.fdot(terms, values))
        terms = [term * x for term, x in zip(terms, nodes, strict=True)]
    powers = range(degree, -1, -1)
    rows = [[moments[i + j] for j in powers] + [projections[i]] for i in powers]
    for i, pivot in enumerate(rows):
        for row in rows[i + 1 :]:
            ratio = row[i] / pivot[i]
            row[:] = [a - ratio * b for a, b in zip(row, pivot, strict=True)]
    solution: list[Real] = []
    for i in range(degree, -1, -1):
        known = mp.fdot(rows[i][i + 1 : -1], solution)
        solution.insert(0, rounded((rows[i][-1] - known) / rows[i][i], bits))
    return solution
