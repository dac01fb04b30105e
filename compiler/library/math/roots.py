"""Roots and the hypotenuse."""

from intrinsics import copysign, fma, inf, is_float32, like, select, sqrt

from floats import constant, polynomial, power_of_two

from .fitted.roots import RECIPROCAL_CBRT
from .representation import frexp, isfinite, isinf

THIRD = 1.0 / 3.0

# Between these bounds a square neither overflows nor loses bits that count. The factors lead back between them.
LARGE = (2.0**50, 2.0**480)
SMALL = (2.0**-50, 2.0**-480)
SHRINK = (2.0**-100, 2.0**-600)
GROW = (2.0**100, 2.0**600)


def rsqrt(x):
    return 1.0 / sqrt(x)


def refine_reciprocal_cbrt(m, y):
    return fma(y * THIRD, fma(-m * y, y * y, 1.0), y)


def cbrt(x):
    mantissa, exponent = frexp(abs(x))
    third = exponent // 3
    m = mantissa * power_of_two(x, exponent - 3 * third)
    reciprocal = refine_reciprocal_cbrt(m, polynomial(m, RECIPROCAL_CBRT))
    if not is_float32(x):
        reciprocal = refine_reciprocal_cbrt(m, reciprocal)
    square = reciprocal * reciprocal
    estimate = m * square
    root = fma(fma(-estimate * estimate, estimate, m), square * THIRD, estimate)
    return select(x != 0.0 and isfinite(x), copysign(root * power_of_two(x, third), x), x)


def hypot(x, y):
    size = max(abs(x), abs(y))
    large, small = size > constant(x, LARGE), size < constant(x, SMALL)
    there = select(large, constant(x, SHRINK), select(small, constant(x, GROW), 1.0))
    back = select(large, constant(x, GROW), select(small, constant(x, SHRINK), 1.0))
    a, b = x * there, y * there
    return select(isinf(size), like(x, inf), sqrt(fma(a, a, b * b)) * back)
