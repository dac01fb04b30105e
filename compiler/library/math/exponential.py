"""Exponentials. Each splits off a power of two and evaluates a polynomial on what is left."""

from intrinsics import copysign, float32_from_bits, fma, is_float32, select, to_bits

from double_word import exact_sum, multiply, ordered_sum
from floats import ROUNDING_SHIFT, clamp, constant, horner, polynomial, power_of_two, round_product, scale

from .fitted.constants import LN2, LN2_LOW, LN10, LN10_LOW, LOG2_E
from .fitted.exponential import EXP, EXP2, EXP_FINE, EXP_WIDE

# Far past overflow and underflow, yet within the reach of `scale`.
EXP_LIMIT = (170.0, 1400.0)
EXP10_LIMIT = (70.0, 600.0)


def exp_near_zero(r):
    """exp(r) for |r| <= ln(2) / 2."""
    return fma(fma(polynomial(r, EXP), r, 1.0), r, 1.0)


def exp_parts(x, x_low):
    """exp(x + x_low) as (high + low) * 2**k, to a fraction of an ulp, for |x| <= EXP_LIMIT."""
    n, k = round_product(x, constant(x, LOG2_E))
    r, r_low = ordered_sum(fma(n, -constant(x, LN2), x), fma(n, -constant(x, LN2_LOW), x_low))
    head, head_low = ordered_sum(1.0, r)
    high, low = ordered_sum(head, head_low + fma(r * r, polynomial(r, EXP_FINE), r_low))
    return high, low, k


def exp_of_sum(x, x_low):
    """exp(x + x_low) for any x. Where x alone decides the result, x_low may be anything."""
    limit = constant(x, EXP_LIMIT)
    high, _, k = exp_parts(clamp(x, limit), select(abs(x) > limit, 0.0, x_low))
    return scale(high, k)


def exp(x):
    if is_float32(x):
        return exp_by_fours(x)
    else:
        bounded = clamp(x, constant(x, EXP_LIMIT))
        n, k = round_product(bounded, constant(x, LOG2_E))
        r = fma(n, -constant(x, LN2_LOW), fma(n, -constant(x, LN2), bounded))
        return scale(exp_near_zero(r), k)


def exp_by_fours(x):
    """The float32 exp, as exp(r) * 4**n: one float, 2**n, used twice, reaches subnormals and infinity."""
    bounded = select(x < -105.0, -105.0, x)
    shift = constant(x, ROUNDING_SHIFT) + 127.0
    # Capping n is enough: r is then large and positive, and so is its polynomial.
    shifted = min(fma(bounded, 0.5 * constant(x, LOG2_E), shift), shift + 65.0)
    n = shifted - shift
    r = fma(n, -2.0 * constant(x, LN2_LOW), fma(n, -2.0 * constant(x, LN2), bounded))
    root = float32_from_bits(to_bits(shifted) << 23)
    return fma(fma(horner(r, EXP_WIDE), r, 1.0), r, 1.0) * root * root


def exp2(x):
    bounded = clamp(x, constant(x, EXP_LIMIT))
    n, k = round_product(bounded, 1.0)
    r = bounded - n
    return scale(fma(polynomial(r, EXP2), r, 1.0), k)


def exp10(x):
    product, product_low = multiply(constant(x, LN10), constant(x, LN10_LOW), clamp(x, constant(x, EXP10_LIMIT)))
    high, _, k = exp_parts(product, product_low)
    return scale(high, k)


def expm1(x):
    high, low, k = exp_parts(select(x < -40.0, -40.0, clamp(x, constant(x, EXP_LIMIT))), 0.0)
    difference, error = exact_sum(high, -power_of_two(x, -min(k, 100)))
    return copysign(scale(difference + (error + low), k), x)
