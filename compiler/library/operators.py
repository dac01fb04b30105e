"""The operators and built-in functions that take more than a few instructions, with Numba's values."""

from math.exponential import exp
from math.inverse_trigonometric import atan2
from math.logarithm import log
from math.power import pow
from math.remainders import fmod
from math.representation import isfinite
from math.roots import hypot
from math.trigonometric import sincos

from intrinsics import clz, copysign, float64, floor, int64, like, rint, select, uint64


# Beyond this exponent, repeated squaring would pile up too many roundings.
SQUARING_LIMIT = 0x10000

# The largest power of ten that a float64 holds exactly.
EXACT_DIGITS = 22


def float_mod(a, b):
    rest = fmod(a, b)
    if rest == 0.0:
        return copysign(rest, b)
    return select((rest < 0.0) != (b < 0.0), rest + b, rest)


def float_floordiv(a, b):
    if b == 0.0:
        return a / b
    rest = fmod(a, b)
    quotient = (a - rest) / b
    if rest != 0.0 and (rest < 0.0) != (b < 0.0):
        quotient -= 1.0
    if quotient == 0.0:
        return copysign(quotient, a) * copysign(1.0, b)
    # The quotient is an integer but for the rounding of the subtraction and the division.
    whole = floor(quotient)
    return select(quotient - whole > 0.5, whole + 1.0, whole)


def repeated_squaring(base, count):
    product, square, bits = like(base, 1), base, uint64(count)
    # A counted loop is known to end, and unrolls for a constant exponent.
    for position in range(64 - int64(clz(bits))):
        if (bits >> position) & 1 != 0:
            product *= square
        square *= square
    return product


def float_powi(x, n):
    if n > SQUARING_LIMIT or n < -SQUARING_LIMIT:
        return like(x, x ** float64(n))
    product = repeated_squaring(x, abs(n))
    if n < 0:
        return 1.0 / product
    return product


def int_fmod(a, b):
    """C's remainder, which has the sign of the dividend."""
    rest = a % b
    return select(rest != 0 and (a < 0) != (b < 0), rest - b, rest)


def int_pow(a, n):
    if n < 0 and a != 1 and a != -1:
        if a == 0:
            raise ZeroDivisionError("zero cannot be raised to a negative power")
        return like(a, 0)
    return repeated_squaring(a, select(n < 0, n & 1, n))


def round_digits(x, n):
    """For a float64."""
    digits = max(min(int64(n), 400), -400)
    power = repeated_squaring(float64(10.0), select(digits > EXACT_DIGITS, digits - EXACT_DIGITS, abs(digits)))
    # In two factors, since their product may overflow where x times it does not.
    extra = select(digits > EXACT_DIGITS, float64(1e22), 1.0)
    scaled = x / power if digits < 0 else x * power * extra
    if not isfinite(scaled):
        return x
    whole = rint(scaled)
    if whole == 0.0:
        return like(x, 0.0)
    return whole * power if digits < 0 else whole / extra / power


def complex_abs(z):
    return hypot(z.real, z.imag)


def complex_div(a, b):
    """Smith's method: divide through by the divisor's larger part, so that nothing is squared."""
    if b.real == 0.0 and b.imag == 0.0:
        raise ZeroDivisionError("complex division by zero")
    if abs(b.real) >= abs(b.imag):
        ratio = b.imag / b.real
        divisor = b.real + b.imag * ratio
        return complex((a.real + a.imag * ratio) / divisor, (a.imag - a.real * ratio) / divisor)
    ratio = b.real / b.imag
    divisor = b.real * ratio + b.imag
    return complex((a.real * ratio + a.imag) / divisor, (a.imag * ratio - a.real) / divisor)


def complex_pow(a, b):
    zero = like(a.real, 0.0)
    if b.real == 0.0 and b.imag == 0.0:
        return complex(zero + 1.0, zero)
    if b.real == 0.0 and a.real == 0.0 and a.imag == 0.0:
        return complex(zero, zero)
    modulus, angle = complex_abs(a), atan2(a.imag, a.real)
    length, phase = pow(modulus, b.real), angle * b.real
    if b.imag != 0.0:
        length /= exp(angle * b.imag)
        phase += b.imag * log(modulus)
    sine, cosine = sincos(phase)
    return complex(length * cosine, length * sine)


def gcd(a, b):
    """Its operands are sizes, as uint64."""
    while b != 0:
        a, b = b, a % b
    return a


def is_close(a, b, relative, absolute, equal_nan):
    if a != a and b != b:
        return equal_nan
    return a == b or (isfinite(b) and abs(a - b) <= absolute + relative * abs(b))
