"""Inverses of the error function, its complement and the normal distribution."""

from intrinsics import copysign, fma, inf, like, nan, select, sqrt

from floats import constant, polynomial

from .fitted.constants import SQRT_HALF, SQRT_HALF_LOW
from .fitted.inverse_error_function import CENTRAL, FAR_TAIL, TAIL
from .logarithm import log_parts


def inverse(x, gap):
    """erfinv(x), given gap = 1 - x * x, which keeps its digits where x is close to 1."""
    if not 0.0 < gap < inf:
        return select(gap == 0.0, copysign(inf, x), like(x, nan))
    high, low = log_parts(gap)
    if high >= -4.0:
        return copysign(fma(x, polynomial((-1.0 - high) - low, CENTRAL), x), x)
    s = sqrt(-high)
    v = 1.0 / sqrt(s)
    s_low = 0.5 * v * v * (fma(-s, s, -high) - low)
    excess = polynomial(v - 9 / 16, TAIL) if high >= -40.0 else polynomial(v - 5 / 16, FAR_TAIL)
    return copysign(s + fma(s, excess, s_low), x)


def erfinv(x):
    return inverse(x, fma(-x, x, 1.0))


def erfcinv(x):
    return inverse(1.0 - x, fma(-x, x, 2.0 * x))


def normcdfinv(p):
    twice = 2.0 * p
    y = 2.0 * inverse(twice - 1.0, fma(-twice, twice, 2.0 * twice))
    return select(abs(y) == inf, y, fma(y, constant(p, SQRT_HALF), y * constant(p, SQRT_HALF_LOW)))
