"""Hyperbolic functions and their inverses."""

from intrinsics import copysign, fma, is_float32, nan, select, sqrt

from double_word import exact_sum, ordered_sum, rounded_quotient
from floats import clamp, constant, horner, power_of_two, quick_reciprocal, round_product, scale

from .exponential import EXP_LIMIT, exp_near_zero, exp_parts
from .fitted.constants import LN2, LOG2_E
from .fitted.hyperbolic import TANH
from .logarithm import log1p

# From here on, x * x + 1 is x * x in either width.
LARGE = 2.0**30


def sinh_cosh_parts(a):
    """s, c and k of sinh(a) = s * 2**k and cosh(a) = c * 2**k, for a >= 0."""
    high, low, k = exp_parts(clamp(a, constant(a, EXP_LIMIT)), 0.0)
    reciprocal = 1.0 / high
    mirror = reciprocal * power_of_two(a, -2 * min(k, 40))
    mirror_low = mirror * fma(-low, reciprocal, fma(-high, reciprocal, 1.0))
    total, error = ordered_sum(high, mirror)
    return (high - mirror) + (low - mirror_low), total + (error + (low + mirror_low)), k - 1


def sinh(x):
    s, _, k = sinh_cosh_parts(abs(x))
    return copysign(scale(s, k), x)


def cosh(x):
    _, c, k = sinh_cosh_parts(abs(x))
    return scale(c, k)


def tanh(x):
    if is_float32(x):
        return copysign(quick_tanh(abs(x)), x)
    else:
        high, low, k = exp_parts(2.0 * clamp(abs(x), 20.0), 0.0)
        one = power_of_two(x, -k)
        difference, difference_low = ordered_sum(high, -one)
        total, total_low = exact_sum(high, one)
        return copysign(rounded_quotient(difference, difference_low + low, total, total_low + low), x)


def quick_tanh(a):
    """The float32 tanh of a >= 0: a polynomial near zero, and 1 - 2 / (exp(2 a) + 1) beyond."""
    twice = 2.0 * min(a, 10.0)
    n, k = round_product(twice, constant(a, LOG2_E))
    denominator = fma(exp_near_zero(fma(n, -constant(a, LN2), twice)), power_of_two(a, k), 1.0)
    square = a * a
    return select(a > 0.625, fma(quick_reciprocal(denominator), -2.0, 1.0), fma(a * square, horner(square, TANH), a))


def asinh(x):
    a = abs(x)
    square = a * a
    argument = select(a > LARGE, a - 1.0, a + square / (1.0 + sqrt(square + 1.0)))
    return copysign(log1p(argument) + select(a > LARGE, constant(x, LN2), 0.0), x)


def acosh(x):
    excess = x - 1.0
    argument = select(x > LARGE, excess, excess + sqrt(fma(excess, excess, 2.0 * excess)))
    return select(x < 1.0, nan, log1p(argument) + select(x > LARGE, constant(x, LN2), 0.0))


def atanh(x):
    a = abs(x)
    # 2 a / (1 - a), arranged so that for small a the rounded part is a minor one.
    return select(a > 1.0, nan, copysign(0.5 * log1p(2.0 * fma(a, a / (1.0 - a), a)), x))
