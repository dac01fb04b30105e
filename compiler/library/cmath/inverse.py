"""The inverse trigonometric and hyperbolic functions, in Kahan's forms, which give each side of a cut its value."""

from math.fitted.constants import HALF_PI, LN2
from math.hyperbolic import asinh as real_asinh
from math.inverse_trigonometric import atan2
from math.logarithm import log, log1p
from math.representation import isinf, isnan
from math.roots import hypot

from intrinsics import copysign, fma, like, nan, select

from floats import constant

from .logarithm import log_modulus, sqrt
from .parts import over_i, times_i

# Beyond these, z + 1 is z or 1 in either width, and between them z * z stays in range.
LARGE = 2.0**60
SMALL = 2.0**-60


def is_large(z):
    return max(abs(z.real), abs(z.imag)) > LARGE


def known_sign(x):
    """x as a source of a sign. A NaN's own sign differs between devices."""
    return select(isnan(x), 1.0, x)


def acos(z):
    x, y = z.real, z.imag
    if is_large(z):
        return complex(atan2(abs(y), x), copysign(log_modulus(z) + constant(x, LN2), known_sign(-y)))
    if x == 0.0 and isnan(y):
        return complex(constant(x, HALF_PI), y)
    below, above = sqrt(complex(1.0 - x, -y)), sqrt(complex(1.0 + x, y))
    return complex(2.0 * atan2(below.real, above.real), real_asinh(above.real * below.imag - above.imag * below.real))


def acosh(z):
    angle = acos(z)
    return complex(abs(angle.imag), select(isnan(z.imag), z.imag, copysign(angle.real, z.imag)))


def asinh(z):
    x, y = z.real, z.imag
    if is_large(z):
        return complex(copysign(log_modulus(z) + constant(x, LN2), known_sign(x)), atan2(y, abs(x)))
    if isnan(x) and y == 0.0:
        return z
    above, below = sqrt(complex(1.0 + y, -x)), sqrt(complex(1.0 - y, x))
    real = real_asinh(above.real * below.imag - below.real * above.imag)
    return complex(real, atan2(y, above.real * below.real - above.imag * below.imag))


def asin(z):
    return over_i(asinh(times_i(z)))


def atanh(z):
    real, imag = first_quadrant_atanh(abs(z.real), abs(z.imag))
    return complex(copysign(real, known_sign(z.real)), copysign(imag, z.imag))


def first_quadrant_atanh(x, y):
    zero = like(x, 0.0)
    if isinf(y) or (isinf(x) and not isnan(y)):
        return zero, constant(x, HALF_PI)
    if isnan(x) or isnan(y):
        return select(x == 0.0 or isinf(x), zero, nan), like(x, nan)
    if max(x, y) > LARGE:
        half_modulus = hypot(0.5 * x, 0.5 * y)
        return 0.25 * x / half_modulus / half_modulus, constant(x, HALF_PI)
    if x == 1.0 and y < SMALL:
        return 0.5 * (constant(x, LN2) - log(y)), select(y == 0.0, y, 0.5 * constant(x, HALF_PI))
    gap = 1.0 - x
    return 0.25 * log1p(4.0 * x / fma(gap, gap, y * y)), 0.5 * atan2(2.0 * y, fma(gap, 1.0 + x, -y * y))


def atan(z):
    return over_i(atanh(times_i(z)))
