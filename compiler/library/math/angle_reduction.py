"""Writes an angle as a count of quarter turns and a rest within about pi / 4."""

from intrinsics import (
    float32,
    float64,
    fma,
    inf,
    int32,
    int64,
    is_float32,
    mul_high,
    nan,
    select,
    to_bits,
    uint64,
    unlikely,
)

from double_word import exact_product, exact_sum, multiply, ordered_sum
from floats import constant, round_product

from .fitted.constants import HALF_PI, HALF_PI_LOW
from .fitted.trigonometric import QUARTER_TURN, QUARTER_TURN_LOW, QUARTER_TURN_LOWEST, TWO_OVER_PI

QUARTERS_PER_RADIAN = 1.0 / HALF_PI[1]

# Up to here, three floats of pi / 2 are enough, and a rounded 2 / pi finds the nearest quarter turn.
MODERATE = (2.0**16, 2.0**40)

FRACTION_MASK = (1 << 52) - 1
PIECE_MASK = (1 << 42) - 1


def reduce_angle(x):
    """The quarter turns, of which the low two bits count, and the rest."""
    n, quarters = round_product(x, QUARTERS_PER_RADIAN)
    # All three parts are positive, which keeps the sign of a zero.
    r = fma(n, -constant(x, QUARTER_TURN), x)
    r = fma(n, -constant(x, QUARTER_TURN_LOW), r)
    r = fma(n, -constant(x, QUARTER_TURN_LOWEST), r)
    if unlikely(abs(x) > constant(x, MODERATE)):
        quarters, r, _ = reduce_huge_angle(x)
    return quarters, r


def reduce_angle_finely(x):
    """Like `reduce_angle`, with the rest in two words."""
    if abs(x) > constant(x, MODERATE):
        return reduce_huge_angle(x)
    n, quarters = round_product(x, QUARTERS_PER_RADIAN)
    middle, middle_low = exact_product(n, -constant(x, QUARTER_TURN_LOW))
    head, error = exact_sum(fma(n, -constant(x, QUARTER_TURN), x), middle)
    r, r_low = ordered_sum(head, error + fma(n, -constant(x, QUARTER_TURN_LOWEST), middle_low))
    return quarters, r, r_low


def two_over_pi_from(position):
    """64 digits of the table of 2 / pi, starting at this bit."""
    word, shift = position >> 6, uint64(position & 63)
    return (TWO_OVER_PI[word] << shift) | (TWO_OVER_PI[word + 1] >> 1 >> (63 - shift))


def reduce_huge_angle(x):
    """Payne and Hanek's method: multiply by only those digits of 2 / pi that give less than whole turns.

    The product is a fixed-point number in two words, `top` and `bottom`, whose first two bits are the quarter turns.
    """
    bits = to_bits(float64(x))
    mantissa = (bits & FRACTION_MASK) | (1 << 52)
    position = max(int64((bits >> 52) & 0x7FF) - 1013, 0)
    second = two_over_pi_from(position + 64)
    top = mantissa * two_over_pi_from(position) + mul_high(mantissa, second)
    sign = select(abs(x) == inf, float64(nan), select(x < 0.0, -1.0, 1.0))
    if is_float32(x):
        rest = float64(int64(top << 2)) * (HALF_PI[1] * 2.0**-64) * sign
        return nearest_quarter(top, x), float32(rest), float32(rest - float64(float32(rest)))
    else:
        spill = mul_high(mantissa, two_over_pi_from(position + 128))
        bottom = mantissa * second + spill
        top += uint64(bottom < spill)
        r, r_low = fraction_in_radians(top, bottom)
        return nearest_quarter(top, x), r * sign, r_low * sign


def nearest_quarter(top, x):
    quarters = int64((top + (1 << 61)) >> 62)
    return int32(select(x < 0.0, -quarters, quarters))


def fraction_in_radians(top, bottom):
    """The signed fraction of a quarter turn, converted in three pieces of 42 bits, each exact as a float64."""
    first = float64(int64(top << 2) >> 22) * 2.0**-42
    second = float64(((top << 22) | (bottom >> 42)) & PIECE_MASK) * 2.0**-84
    third = float64(bottom & PIECE_MASK) * 2.0**-126
    fraction, error = ordered_sum(first, second)
    high, low = multiply(fraction, error + third, HALF_PI[1])
    return ordered_sum(high, fma(fraction + third, HALF_PI_LOW[1], low))
