"""Exact operations on a float's class, exponent and digits."""

from intrinsics import copysign, inf, int32, int64, select, to_bits, trunc

from floats import BIAS, FRACTION_BITS, SMALLEST_NORMAL, choose, constant, from_bits, scale

SUBNORMAL_LIFT = 2.0**64
SMALLEST_SUBNORMAL = (2.0**-149, 5e-324)

# Past overflow and underflow for any mantissa, yet within the reach of `scale`.
EXPONENT_LIMIT = (160, 1100)


def isnan(x):
    return x != x


def isinf(x):
    return abs(x) == inf


def isfinite(x):
    return abs(x) < inf


def frexp(x):
    subnormal = abs(x) < constant(x, SMALLEST_NORMAL)
    bits = int64(to_bits(select(subnormal, abs(x) * SUBNORMAL_LIFT, abs(x))))
    exponent = (bits >> choose(x, FRACTION_BITS)) - (choose(x, BIAS) - 1)
    mantissa = copysign(from_bits(x, bits - (exponent << choose(x, FRACTION_BITS))), x)
    if x == 0.0 or not isfinite(x):
        return x, int32(0)
    return mantissa, int32(exponent - select(subnormal, 64, 0))


def ldexp(x, n):
    mantissa, exponent = frexp(x)
    limit = choose(x, EXPONENT_LIMIT)
    # n is bounded first so that the sum cannot wrap.
    total = exponent + max(min(n, 4096), -4096)
    return scale(mantissa, max(min(total, limit), -limit))


def modf(x):
    whole = trunc(x)
    return copysign(select(isinf(x), 0.0, x - whole), x), whole


def nextafter(x, y):
    if isnan(x) or isnan(y):
        return x + y
    if x == y:
        return y
    if x == 0.0:
        return copysign(constant(x, SMALLEST_SUBNORMAL), y)
    return from_bits(x, int64(to_bits(x)) + select((x < y) == (x > 0.0), 1, -1))


def round_away(x):
    """The nearest integer, with ties away from zero."""
    whole = trunc(x)
    return select(abs(x - whole) >= 0.5, whole + copysign(1.0, x), whole)


def fdim(x, y):
    return select(x <= y, 0.0, x - y)
