"""References for `cmath`: mpmath, with CPython's word on the axes, where the cuts lie, and on special values."""

import cmath
import math
from collections.abc import Callable

import mpmath as mp
import numpy as np

from .arguments import plane, special_pairs
from .table import Real, Subject, Width

Parts = tuple[Real | float, Real | float]

FUNCTIONS = ("exp", "log", "log10", "sqrt", "sin", "cos", "tan", "sinh", "cosh", "tanh")
INVERSES = ("asin", "acos", "atan", "asinh", "acosh", "atanh")


def moderate(*parts: float) -> bool:
    return all(2.0**-41 < abs(x) < 2.0**41 for x in parts)


def reference(name: str) -> Callable[[Width, float, float], Parts | None]:
    def evaluate(_: Width, x: float, y: float) -> Parts | None:
        try:
            value = getattr(cmath, name)(complex(x, y))
        except (OverflowError, ValueError):
            if not cmath.isfinite(complex(x, y)):
                return None
            # NumPy gives C99's value for an overflow or a pole.
            value = getattr(np, name)(complex(x, y))
            return float(value.real), float(value.imag)
        if moderate(x, y) and value.real and value.imag:
            with mp.workprec(600):
                value = getattr(mp, name)(mp.mpc(x, y))
        return value.real, value.imag

    return evaluate


def rect(_: Width, r: float, phi: float) -> Parts | None:
    if moderate(r, phi):
        return r * mp.cos(phi), r * mp.sin(phi)
    if math.isinf(phi) and abs(r) > 0:
        return None
    value = cmath.rect(r, phi)
    return value.real, value.imag


def polar(_: Width, x: float, y: float) -> Parts:
    if moderate(x, y):
        return mp.hypot(x, y), mp.atan2(y, x)
    return float(np.hypot(x, y)), math.atan2(y, x)


SUBJECTS = [
    *(Subject(f"complex_{name}", reference(name), special_pairs, plane) for name in FUNCTIONS + INVERSES),
    Subject("rect", rect, special_pairs, plane),
    Subject("polar", polar, special_pairs, plane),
]
