"""Sine, cosine and tangent, of radians and of half turns."""

from intrinsics import fma, int32, int64, like, rint, select, trunc

from double_word import ordered_sum, rounded_quotient
from floats import constant, polynomial

from .angle_reduction import reduce_angle, reduce_angle_finely
from .fitted.constants import PI, PI_LOW
from .fitted.trigonometric import COS, COSPI, SIN, SINPI, TAN

# Every float from here on is an even integer.
ALL_EVEN = (2.0**24, 2.0**53)


def degrees(x):
    return x * (180.0 / PI[1])


def radians(x):
    return x * (PI[1] / 180.0)


def turned(quarters, sine, cosine):
    """The sine of an angle after some more quarter turns."""
    value = select(quarters & 1 == 0, sine, cosine)
    return select(quarters & 2 == 0, value, -value)


def sincos(x):
    quarters, r = reduce_angle(x)
    square = r * r
    # Adding zero makes the cube of -0.0 positive, so that the sine of -0.0 is -0.0.
    sine = fma(fma(r, square, 0.0), polynomial(square, SIN), r)
    cosine = fma(square, polynomial(square, COS), 1.0)
    return turned(quarters, sine, cosine), turned(quarters + 1, sine, cosine)


def sin(x):
    return sincos(x)[0]


def cos(x):
    return sincos(x)[1]


def tan(x):
    quarters, r, r_low = reduce_angle_finely(x)
    square = r * r
    tangent, low = ordered_sum(r, fma(r * square, polynomial(square, TAN), fma(r_low, square, r_low)))
    if quarters & 1 != 0:
        return rounded_quotient(like(x, -1.0), 0.0, tangent, low)
    return select(x == 0.0, x, tangent)


def sin_of_half_turns(x, more_quarters):
    bounded = select(abs(x) < constant(x, ALL_EVEN), x, x * 0.0)
    n = rint(2.0 * bounded)
    r = fma(n, -0.5, bounded)
    square = r * r
    sine = fma(r, constant(x, PI), r * fma(square, polynomial(square, SINPI), constant(x, PI_LOW)))
    cosine = fma(square, polynomial(square, COSPI), 1.0)
    return turned(int32(int64(n)) + more_quarters, sine, cosine)


def sinpi(x):
    return select(x == trunc(x), x * 0.0, sin_of_half_turns(x, 0))


def cospi(x):
    cosine = sin_of_half_turns(x, 1)
    return select(cosine == 0.0, abs(cosine), cosine)
