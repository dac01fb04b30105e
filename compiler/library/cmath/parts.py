"""A complex number's class, polar form and quarter turns."""

from math.inverse_trigonometric import atan2
from math.roots import hypot

from intrinsics import inf


def isnan(z):
    return z.real != z.real or z.imag != z.imag


def isinf(z):
    return abs(z.real) == inf or abs(z.imag) == inf


def isfinite(z):
    return abs(z.real) < inf and abs(z.imag) < inf


def phase(z):
    return atan2(z.imag, z.real)


def polar(z):
    return hypot(z.real, z.imag), phase(z)


def times_i(z):
    """Unlike a multiplication, this keeps infinities and the signs of zeros."""
    return complex(-z.imag, z.real)


def over_i(z):
    return complex(z.imag, -z.real)
