"""The error function, its complements and the normal distribution."""

from intrinsics import copysign, fma, inf, is_float32, select

from double_word import exact_product
from floats import clamp, constant, horner, polynomial, power_of_two, quick_reciprocal, round_product, scale

from .exponential import exp, exp_near_zero, exp_of_sum, exp_parts
from .fitted.constants import LOG2_E, SHORT_LN2, SHORT_LN2_LOW, SQRT_HALF
from .fitted.error_function import ERF, ERFCX, LOG_ERFC, LOG_ERFCX

# From here on, erf rounds to 1.
ERF_LIMIT = (4.0, 6.0)

# Past the underflow of erfc and normcdf, and yet its square is a valid argument of `exp_parts`.
TAIL_LIMIT = (12.0, 30.0)


def erf(x):
    a = abs(x)
    if a > 1.0:
        return copysign(1.0 - exp(polynomial(min(a, constant(x, ERF_LIMIT)) - 1.0, LOG_ERFC)), x)
    return fma(x, polynomial(x * x, ERF), x)


def positive_erfcx(a):
    """exp(a * a) * erfc(a) for finite a >= 0."""
    q = a * (1.0 / (a + 4.0))
    excess = q * polynomial(q - 0.5, ERFCX)
    # (1/2 + excess) / (1/2 + a), corrected by its residual, since neither sum is exact.
    reciprocal = 1.0 / (a + 0.5)
    estimate = (0.5 + excess) * reciprocal
    residual = fma(estimate, -0.5, fma(-estimate, a, 0.5)) + excess
    return fma(residual, reciprocal, estimate)


def times_gaussian(factor, a, rate):
    """factor * exp(-rate * a * a), where the rate is a power of two."""
    exponent, exponent_low = exact_product(-rate * a, a)
    high, low, k = exp_parts(exponent, exponent_low)
    return scale(fma(factor, high, factor * low), k)


def quick_erfc(a):
    """The float32 erfc of 0 <= a <= 10.1, as exp(q P(q) - a * a) * 2 / (a + 2), with no branch."""
    reciprocal = quick_reciprocal(a + 2.0)
    q = a * reciprocal
    slope = horner(q, LOG_ERFCX)
    n, k = round_product(fma(-a, a, q * slope), constant(a, LOG2_E))
    r = fma(n, -constant(a, SHORT_LN2_LOW), fma(q, slope, fma(-a, a, n * -constant(a, SHORT_LN2))))
    return exp_near_zero(r) * (reciprocal * 2.0**-63) * power_of_two(a, k + 64)


def erfc(x):
    if is_float32(x):
        tail = quick_erfc(select(abs(x) > 10.1, 10.1, abs(x)))
    else:
        a = clamp(abs(x), constant(x, TAIL_LIMIT))
        tail = times_gaussian(positive_erfcx(a), a, 1.0)
    return select(x < 0.0, 2.0 - tail, tail)


def erfcx(x):
    mirrored = select(abs(x) == inf, 0.0, positive_erfcx(abs(x)))
    if x < 0.0:
        square, square_low = exact_product(x, x)
        return fma(2.0, exp_of_sum(square, square_low), -mirrored)
    return mirrored


def normcdf(x):
    a = clamp(abs(x), 1.5 * constant(x, TAIL_LIMIT))
    tail = times_gaussian(0.5 * positive_erfcx(a * constant(x, SQRT_HALF)), a, 0.5)
    return select(x > 0.0, 1.0 - tail, tail)
