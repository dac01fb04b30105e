"""Tools for code that serves both float widths.

A *pair* is a constant with its value for float32 first and for float64 second.
"""

from intrinsics import (
    copysign,
    float32_from_bits,
    float64_from_bits,
    fma,
    int32,
    is_float32,
    like,
    select,
    to_bits,
)

FRACTION_BITS = (23, 52)
BIAS = (127, 1023)
SMALLEST_NORMAL = (2.0**-126, 2.0**-1022)

# Adding this leaves no room for a fraction, so it rounds, and the sum's low bits are the integer.
ROUNDING_SHIFT = (1.5 * 2.0**23, 1.5 * 2.0**52)

# Taking a float32's bits from this negates its exponent, and gives its reciprocal within 5.1%.
RECIPROCAL_MIRROR = 0x7EF31000


def choose(x, pair):
    """The pair's entry for the type of x."""
    if is_float32(x):
        return pair[0]
    else:
        return pair[1]


def constant(x, pair):
    return like(x, choose(x, pair))


def horner(x, coefficients):
    total = like(x, coefficients[0])
    for coefficient in coefficients[1:]:
        total = fma(total, x, coefficient)
    return total


def polynomial(x, pair):
    return horner(x, choose(x, pair))


def from_bits(x, bits):
    """The float of x's type with these bits."""
    if is_float32(x):
        return float32_from_bits(bits)
    else:
        return float64_from_bits(bits)


def sign_bit(x):
    return copysign(1.0, x) < 0.0


def clamp(x, limit):
    """x within +-limit. Unlike min and max, it keeps a NaN."""
    return select(abs(x) > limit, copysign(limit, x), x)


def quick_reciprocal(x):
    """1 / x within an ulp, for positive x far from overflow and underflow. In float32 it avoids a division's branch."""
    if is_float32(x):
        y = float32_from_bits(RECIPROCAL_MIRROR - to_bits(x))
        error = fma(-x, y, 1.0)
        y = fma(y, fma(error, error, error), y)
        return fma(y, fma(-x, y, 1.0), y)
    else:
        return 1.0 / x


def round_product(x, factor):
    """The integer nearest to x * factor, as a float and as its low 32 bits, for a product well below the shift."""
    shift = constant(x, ROUNDING_SHIFT)
    shifted = fma(x, factor, shift)
    return shifted - shift, int32(to_bits(shifted) - to_bits(shift))


def power_of_two(x, k):
    """2**k in the type of x, where that is a normal number."""
    return from_bits(x, (k + choose(x, BIAS)) << choose(x, FRACTION_BITS))


def scale(x, k):
    """x * 2**k, for k up to twice the range of normal exponents. It rounds once if x is near 1."""
    half = k >> 1
    return x * power_of_two(x, half) * power_of_two(x, k - half)
