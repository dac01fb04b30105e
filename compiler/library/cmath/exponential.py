"""The complex exponential, and the hyperbolic and trigonometric functions made from it."""

from math.exponential import EXP_LIMIT, exp_parts
from math.exponential import exp as real_exp
from math.hyperbolic import sinh as real_sinh
from math.hyperbolic import sinh_cosh_parts
from math.representation import isfinite, isinf, isnan
from math.trigonometric import sincos
from math.trigonometric import tan as real_tan

from intrinsics import copysign, fma, inf, like, nan, select, sqrt

from floats import clamp, constant, power_of_two

from .parts import over_i, times_i

# From here on, the real part of tanh rounds to 1.
TANH_LIMIT = (10.0, 20.0)


def product(size, wave):
    """size * wave, where an exact zero outweighs an infinity or a NaN."""
    if size == 0.0 or wave == 0.0:
        return select(isnan(size) or isnan(wave), 0.0, copysign(0.0, size) * copysign(1.0, wave))
    return size * wave


def scaled_product(mantissa, k, wave, x):
    """mantissa * 2**k * wave, from the exponential of x. The product may be finite where the exponential is not."""
    if x > constant(x, EXP_LIMIT):
        return product(mantissa * inf, wave)
    if isnan(x):
        return product(x, wave)
    half = k >> 1
    return product(mantissa * power_of_two(x, half), wave) * power_of_two(x, k - half)


def lost_direction(size):
    """The value of an infinite size at an unknown angle."""
    return complex(like(size, inf), like(size, nan))


def rect(r, phi):
    if isinf(r) and not isfinite(phi):
        return lost_direction(r)
    if r == 0.0 and not isfinite(phi):
        return complex(abs(r), abs(r))
    sine, cosine = sincos(phi)
    return complex(product(r, cosine), product(r, sine))


def exp(z):
    x, y = z.real, z.imag
    if isinf(x) and not isfinite(y):
        return rect(max(x, 0.0), y)
    sine, cosine = sincos(y)
    high, _, k = exp_parts(clamp(x, constant(x, EXP_LIMIT)), 0.0)
    return complex(scaled_product(high, k, cosine, x), select(y == 0.0, y, scaled_product(high, k, sine, x)))


def sinh(z):
    x, y = z.real, z.imag
    if isinf(x) and not isfinite(y):
        return lost_direction(x)
    sine, cosine = sincos(y)
    s, c, k = sinh_cosh_parts(abs(x))
    imag = select(y == 0.0, y, scaled_product(c, k, sine, abs(x)))
    return complex(scaled_product(copysign(s, x), k, cosine, abs(x)), imag)


def cosh(z):
    x, y = z.real, z.imag
    if isinf(x) and not isfinite(y):
        return lost_direction(x)
    sine, cosine = sincos(y)
    s, c, k = sinh_cosh_parts(abs(x))
    return complex(scaled_product(c, k, cosine, abs(x)), scaled_product(copysign(s, x), k, sine, abs(x)))


def tanh(z):
    """Kahan's form, which has no cancellation near the poles."""
    x, y = z.real, z.imag
    if isinf(x) and not isfinite(y):
        return complex(copysign(1.0, x), like(x, 0.0))
    tangent = real_tan(y)
    secant_squared = fma(tangent, tangent, 1.0)
    if abs(x) > constant(x, TANH_LIMIT):
        decay = real_exp(-abs(x))
        real = select(isfinite(y), copysign(1.0, x), nan)
        return complex(real, 4.0 * tangent / secant_squared * decay * decay)
    s = real_sinh(x)
    divisor = fma(secant_squared * s, s, 1.0)
    return complex(secant_squared * s * sqrt(fma(s, s, 1.0)) / divisor, select(y == 0.0, y, tangent / divisor))


def sin(z):
    return over_i(sinh(times_i(z)))


def cos(z):
    return cosh(times_i(z))


def tan(z):
    return over_i(tanh(times_i(z)))
