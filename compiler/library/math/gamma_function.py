"""The gamma function and its logarithm: by recurrence near zero, and by Stirling's series and reflection beyond."""

from intrinsics import copysign, floor, fma, inf, int32, like, nan, rint, select

from double_word import exact_sum, multiply, ordered_sum, rounded_quotient
from floats import clamp, constant, polynomial, scale

from .exponential import exp_parts
from .fitted.constants import PI, PI_LOW
from .fitted.gamma_function import LGAMMA, RECIPROCAL_GAMMA, STIRLING, STIRLING_OFFSET, STIRLING_OFFSET_LOW
from .logarithm import fine_log_parts, log, log_parts
from .trigonometric import sinpi

STIRLING_START = 8.0

# Past overflow, and past underflow for the negative argument.
GAMMA_LIMIT = (50.0, 200.0)

# Below this, gamma(x) is 1 / x in either width.
TINY = 2.0**-60


def rising_product(first, count):
    """first * (first + 1) * ..., with `count` factors, in two words."""
    high, low = like(first, 1.0), like(first, 0.0)
    for step in range(int32(count)):
        high, low = multiply(high, low, first + step)
    return high, low


def stirling(a):
    """lgamma(a) for a >= STIRLING_START, in two words."""
    logarithm, logarithm_low = fine_log_parts(a)
    product, product_low = multiply(logarithm - 1.0, logarithm_low, a - 0.5)
    reciprocal = 1.0 / a
    series = fma(reciprocal, polynomial(reciprocal * reciprocal, STIRLING), constant(a, STIRLING_OFFSET_LOW))
    offset, offset_low = ordered_sum(constant(a, STIRLING_OFFSET), series)
    total, error = ordered_sum(product, offset)
    return total, error + (product_low + offset_low)


def gamma(x):
    if abs(x) < TINY:
        return 1.0 / x
    if x != x or (x < 0.0 and x == floor(x)):
        return like(x, nan)
    if abs(x) < STIRLING_START:
        return small_gamma(x)
    a = clamp(abs(x), constant(x, GAMMA_LIMIT))
    logarithm, logarithm_low = stirling(a)
    high, low, k = exp_parts(logarithm, logarithm_low)
    if x > 0.0:
        return scale(high, k)
    divisor, divisor_low = multiply(high, low, a * sinpi(x))
    return scale(rounded_quotient(constant(x, PI), constant(x, PI_LOW), divisor, divisor_low), -k)


def small_gamma(x):
    n = rint(x)
    f = x - n
    excess = f * polynomial(f, RECIPROCAL_GAMMA)
    high, low = rising_product(min(x, x - (n - 1.0)), abs(n - 1.0))
    if n >= 1.0:
        reciprocal, reciprocal_low = exact_sum(1.0, excess)
        return rounded_quotient(high, low, reciprocal, reciprocal_low)
    return 1.0 / (high + fma(high, excess, low))


def lgamma(x):
    a = abs(x)
    if x == inf or (x <= 0.0 and x == floor(x)):
        return like(x, inf)
    if a < STIRLING_START:
        return small_lgamma(x)
    high, low = stirling(a)
    if x < 0.0:
        return (log(constant(x, PI) / abs(a * sinpi(x))) - low) - high
    return select(high == inf, high, high + low)


def small_lgamma(x):
    """Steps to lgamma(2 + f), whose polynomial keeps its relative accuracy at the zeros, 1 and 2."""
    n = rint(x)
    f = x - n
    product, product_low = rising_product(min(x, x - (n - 2.0)), abs(n - 2.0))
    high, low = log_parts(abs(product))
    sign = copysign(1.0, n - 2.0)
    return fma(f, polynomial(f, LGAMMA), sign * high) + sign * (low + product_low / product)
