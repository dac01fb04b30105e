"""Logarithms. Each splits off a power of two and evaluates a polynomial on a mantissa near 1."""

from intrinsics import fma, inf, int32, int64, is_float32, like, nan, select, to_bits, unlikely

from double_word import exact_product, exact_sum, multiply, ordered_sum, rounded_product
from floats import FRACTION_BITS, SMALLEST_NORMAL, choose, constant, from_bits, horner, polynomial, quick_reciprocal

from .fitted.constants import (
    LN2,
    LOG2_E,
    LOG2_E_LOW,
    LOG10_E,
    LOG10_E_LOW,
    SHORT_LN2,
    SHORT_LN2_LOW,
    SQRT_HALF,
    TWO_THIRDS,
    TWO_THIRDS_LOW,
)
from .fitted.logarithm import ATANH, ATANH_FINE, LOG1P

SUBNORMAL_LIFT = 2.0**64


def is_extreme(x):
    """Whether x is anything but a positive normal number."""
    return unlikely(not ((x >= constant(x, SMALLEST_NORMAL)) & (x < inf)))


def split(x):
    """f and e of x = (1 + f) * 2**e, where sqrt(1/2) <= 1 + f < sqrt(2), for positive finite x."""
    subnormal = is_extreme(x)
    bits = int64(to_bits(select(subnormal, x * SUBNORMAL_LIFT, x)))
    above = bits - int64(to_bits(constant(x, SQRT_HALF)))
    if is_float32(x):
        # Left in place, the exponent field needs no shifts, and the fma scales it for free.
        field = int32(above & -0x800000)
        return from_bits(x, bits - field) - 1.0, fma(like(x, field), 2.0**-23, select(subnormal, like(x, -64.0), 0.0))
    else:
        exponent = int32(above >> choose(x, FRACTION_BITS))
        mantissa = from_bits(x, bits - (exponent << choose(x, FRACTION_BITS)))
        return mantissa - 1.0, like(x, int32(exponent - select(subnormal, 64, 0)))


def with_special_values(x, logarithm):
    """The logarithm of x, given one that is right for positive finite x."""
    special = select(x > 0.0, select(x < inf, logarithm, x), select(x == 0.0, like(x, -inf), nan))
    return select(is_extreme(x), special, logarithm)


def atanh_argument(f):
    """The u of log(1 + f) = 2 atanh(u / 2), which is f / (1 + f / 2), in two words."""
    reciprocal = quick_reciprocal(fma(f, 0.5, 1.0))
    u = f * reciprocal
    return u, fma(-0.5 * u, f, f - u) * reciprocal


def add_octaves(e, high, low):
    """e * ln(2) + high + low, in two words."""
    total, error = ordered_sum(e * constant(e, SHORT_LN2), high)
    return total, error + fma(e, constant(e, SHORT_LN2_LOW), low)


def log_of_split(f, e):
    """log((1 + f) * 2**e) to a twentieth of an ulp, in two words of which the low one may be 1% of the high one."""
    u, u_low = atanh_argument(f)
    square = u * u
    return add_octaves(e, u, fma(u * square, polynomial(square, ATANH), u_low))


def log_parts(x):
    """The logarithm of a positive finite x, in two words."""
    f, e = split(x)
    high, low = log_of_split(f, e)
    return ordered_sum(high, low)


def fine_log_parts(x):
    """Like `log_parts`, with the bits to spare for a result that is multiplied up and then exponentiated."""
    f, e = split(x)
    u, u_low = atanh_argument(f)
    s = 0.5 * u
    square, square_low = exact_product(s, s)
    cube, cube_low = multiply(square, square_low, s)
    term, term_low = multiply(constant(x, TWO_THIRDS), constant(x, TWO_THIRDS_LOW), cube)
    rest = fma(cube * square, polynomial(square, ATANH_FINE), fma(cube_low, constant(x, TWO_THIRDS), term_low))
    head, head_low = ordered_sum(u, term)
    high, low = add_octaves(e, head, rest + (head_low + fma(u_low, fma(square, square, square), u_low)))
    return ordered_sum(high, low)


def log(x):
    if is_float32(x):
        f, e = split(x)
        return with_special_values(x, fma(e, constant(x, LN2), fma(f * f, horner(f, LOG1P), f)))
    else:
        return with_special_values(x, log_parts(x)[0])


def log2(x):
    high, low = log_parts(x)
    return with_special_values(x, rounded_product(high, low, constant(x, LOG2_E), constant(x, LOG2_E_LOW)))


def log10(x):
    high, low = log_parts(x)
    return with_special_values(x, rounded_product(high, low, constant(x, LOG10_E), constant(x, LOG10_E_LOW)))


def log1p(x):
    total, error = exact_sum(x, 1.0)
    f, e = split(total)
    # With no power of two to split off, x itself is the exact f.
    high, low = log_of_split(select(e == 0.0, x, f), e)
    logarithm = high + select(e == 0.0, low, low + error / total)
    return select(x == 0.0, x, with_special_values(total, logarithm))
