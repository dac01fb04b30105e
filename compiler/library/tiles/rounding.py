"""Arithmetic that rounds down, up or toward zero.

Each function takes the nearest result, finds exactly on which side of it the true one is, and steps if need be.
"""

import triton.language as tl
from intrinsics import instruction

INF = float("inf")


def is_finite(x):
    return tl.abs(x) < INF


def negated(x):
    """Unlike `-x`, it turns the sign of a zero too."""
    return instruction("mul", x, tl.full((), -1, x.dtype))


def exponent_of(x):
    """That of a finite number other than zero, as if it were normal."""
    size = tl.abs(x).to(tl.float64)
    is_subnormal = size < 2.0**-1022
    bits = tl.where(is_subnormal, size * 2.0**64, size).to(tl.int64, bitcast=True)
    return (bits >> 52).to(tl.int32) - tl.where(is_subnormal, 1023 + 64, 1023)


def two_sum(a, b):
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


def sign_of_sum(terms):
    """It is the sign of the greatest of Shewchuk's parts, which add up to the sum and don't overlap."""
    parts = ()
    for total in terms:
        grown = ()
        for part in parts:
            total, rest = two_sum(total, part)
            grown += (rest,)
        parts = grown + (total,)
    greatest = parts[0]
    for part in parts[1:]:
        greatest = tl.where(part != 0, part, greatest)
    return greatest


def excess(a, b, c, near):
    """A number with the sign of `a * b + c - near`, where `near` is about that sum."""
    if a.dtype == tl.float32:
        a, b, c, near = [x.to(tl.float64) for x in (a, b, c, near)]
        return sign_of_sum((instruction("mul", a, b), c, -near))
    # With the product scaled to about 1, only a `c` that is too small for its size to matter can underflow.
    of_a, of_b = exponent_of(a), exponent_of(b)
    x, y = instruction("ldexp", a, -of_a), instruction("ldexp", b, -of_b)
    z = instruction("ldexp", c, tl.maximum(-of_a - of_b, -300 - exponent_of(c)))
    high = instruction("mul", x, y)
    sign = sign_of_sum((instruction("fma", x, y, -high), high, z, -instruction("ldexp", near, -of_a - of_b)))
    return tl.where((a == 0) | (b == 0), c - near, tl.where(near == c, high, sign))


def stepped(near, side, is_inexact, mode):
    """The true result is above `near` if `side` is positive. It is finite wherever it `is_inexact`."""
    side = tl.where(is_finite(near), side, -near)
    if mode == "rz":
        steps, toward = (side < 0) & (near > 0) | (side > 0) & (near < 0), 0.0
    else:
        steps, toward = (side > 0, INF) if mode == "ru" else (side < 0, -INF)
    return tl.where(steps & is_inexact, instruction("nextafter", near, tl.full((), toward, near.dtype)), near)


def fma(a, b, c, mode):
    # Terms that cancel give -0 when rounding down.
    near = negated(instruction("fma", negated(a), b, negated(c))) if mode == "rd" else instruction("fma", a, b, c)
    return stepped(near, excess(a, b, c, near), is_finite(a) & is_finite(b) & is_finite(c), mode)


def add(a, b, mode):
    return fma(a, tl.full((), 1, a.dtype), b, mode)


def sub(a, b, mode):
    return add(a, negated(b), mode)


def mul(a, b, mode):
    near = instruction("mul", a, b)
    return stepped(near, excess(a, b, tl.zeros_like(a), near), is_finite(a) & is_finite(b), mode)


def div(a, b, mode):
    near = instruction("div", a, b)
    side = excess(near, tl.abs(b), tl.where(b < 0, a, -a), tl.zeros_like(a))
    return stepped(near, -side, is_finite(a) & is_finite(b) & (b != 0), mode)


def rcp(x, mode):
    return div(tl.full((), 1, x.dtype), x, mode)


def sqrt(x, mode):
    near = instruction("sqrt", x)
    return stepped(near, -excess(near, near, -x, tl.zeros_like(x)), is_finite(near), mode)


def to_float(x, dtype, mode):
    near = x.to(dtype)
    if x.dtype.is_int():
        high = x.to(tl.get_int_dtype(64, x.dtype.is_int_signed())) >> 32 << 32
        return stepped(near, high.to(tl.float64) - near + x.to(tl.uint32), True, mode)
    return stepped(near, x - near, is_finite(x), mode)
