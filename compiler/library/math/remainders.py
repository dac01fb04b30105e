"""Exact remainders, by long division with a float for each digit."""

from intrinsics import copysign, fma, inf, like, nan, select, trunc

from floats import choose, constant, scale, sign_bit

from .representation import frexp

# A quotient below twice the radix has an exact integer part.
DIGIT_BITS = (22, 51)
RADIX = (2.0**22, 2.0**51)


def positive_remainder(a, b):
    """a modulo b, for a, b >= 0."""
    if not (a < inf and b > 0.0):
        return like(a, nan)
    rest = a
    while rest >= b:
        step = b
        if rest > b * constant(b, RADIX):
            step = scale(frexp(b)[0], frexp(rest)[1] - choose(b, DIGIT_BITS))
        rest = fma(-trunc(rest / step), step, rest)
        # The quotient may have been rounded up to the next integer.
        rest = select(rest < 0.0, rest + step, rest)
    return rest


def fmod(x, y):
    return copysign(positive_remainder(abs(x), abs(y)), x)


def remainder(x, y):
    b = abs(y)
    # Taking away an even multiple of b keeps the quotient's parity, which decides ties.
    rest = positive_remainder(abs(x), 2.0 * b)
    if 2.0 * rest > b:
        rest -= b
        if 2.0 * rest >= b:
            rest -= b
    return select(sign_bit(x), -rest, rest)
