"""Inverse sine, cosine and tangent."""

from intrinsics import copysign, fma, inf, like, select, sqrt

from floats import constant, polynomial, sign_bit

from .fitted.constants import HALF_PI, HALF_PI_LOW
from .fitted.inverse_trigonometric import ASIN, ATAN


def add_quarter_turns(quarters, head, tail):
    """quarters * pi / 2 + head + tail, summed from the small end."""
    return fma(quarters, constant(head, HALF_PI), head + fma(quarters, constant(head, HALF_PI_LOW), tail))


def folded_asin(a):
    """asin(a) up to a = 1/2, and from there acos(a), which is 2 asin(sqrt((1 - a) / 2)), as a head and a tail."""
    square = select(a > 0.5, fma(a, -0.5, 0.5), a * a)
    head = a
    if a > 0.5:
        head = 2.0 * sqrt(square)
    return head, head * square * polynomial(square, ASIN)


def asin(x):
    head, tail = folded_asin(abs(x))
    complement = (constant(x, HALF_PI) - head) + (constant(x, HALF_PI_LOW) - tail)
    return copysign(select(abs(x) > 0.5, complement, head + tail), x)


def acos(x):
    head, tail = folded_asin(abs(x))
    quarters = select(x > 0.5, 0.0, select(x < -0.5, 2.0, like(x, 1.0)))
    sign = copysign(1.0, select(abs(x) > 0.5, x, -x))
    return add_quarter_turns(quarters, sign * head, sign * tail)


def atan_from(quarters, ratio):
    """quarters * pi / 2 + atan(ratio), for |ratio| <= 1."""
    square = ratio * ratio
    return add_quarter_turns(quarters, ratio, ratio * square * polynomial(square, ATAN))


def atan(x):
    quarters, ratio = like(x, 0.0), abs(x)
    if ratio > 1.0:
        quarters, ratio = like(x, 1.0), -(1.0 / ratio)
    return copysign(atan_from(quarters, ratio), x)


def atan2(y, x):
    a, b = abs(x), abs(y)
    steep = b > a
    near, far = select(steep, a, b), select(steep, b, a)
    ratio = near / far
    if near == far and (far == 0.0 or far == inf):
        ratio = min(far, 1.0)
    quarters = select(steep, 1.0, select(sign_bit(x), 2.0, like(x, 0.0)))
    return copysign(atan_from(quarters, select(steep == sign_bit(x), ratio, -ratio)), y)
