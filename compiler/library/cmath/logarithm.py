"""The complex logarithm and square root, both cut along the negative real axis."""

from math.fitted.constants import LN2, LN2_LOW, LOG10_E
from math.logarithm import log1p
from math.representation import frexp, isinf
from math.roots import hypot

from intrinsics import copysign, fma, inf, like, select
from intrinsics import sqrt as real_sqrt

from double_word import exact_product, exact_sum
from floats import constant, scale

from .parts import phase


def log_modulus(z):
    """log(abs(z)), with no overflow, and accurate near the unit circle."""
    steep = abs(z.imag) > abs(z.real)
    far, near = select(steep, z.imag, z.real), select(steep, z.real, z.imag)
    if isinf(far) or isinf(near):
        return like(far, inf)
    exponent = select(0.5 <= abs(far) < 2.0, 0, frexp(far)[1])
    a, b = scale(far, -exponent), scale(near, -exponent)
    a_squared, a_low = exact_product(a, a)
    b_squared, b_low = exact_product(b, b)
    head, head_low = exact_sum(a_squared, -1.0)
    excess = (head + b_squared) + (head_low + a_low + b_low)
    octaves = like(far, exponent)
    return fma(octaves, constant(far, LN2), fma(octaves, constant(far, LN2_LOW), 0.5 * log1p(excess)))


def log(z):
    return complex(log_modulus(z), phase(z))


def log10(z):
    factor = constant(z.real, LOG10_E)
    return complex(log_modulus(z) * factor, phase(z) * factor)


def sqrt(z):
    x, y = z.real, z.imag
    if isinf(y):
        return complex(abs(y), y)
    if x == 0.0 and y == 0.0:
        return complex(abs(x), y)
    # An even power of two keeps the sum clear of overflow and of subnormals.
    small = max(abs(x), abs(y)) < 1.0
    there, back = select(small, like(x, 2.0**60), 0.25), select(small, like(x, 2.0**-30), 2.0)
    a, b = abs(x) * there, y * there
    larger = real_sqrt(0.5 * (a + hypot(a, b))) * back
    smaller = abs(y) / (2.0 * larger)
    if x < 0.0:
        return complex(smaller, copysign(larger, select(y == y, y, 1.0)))
    return complex(larger, copysign(smaller, y))
