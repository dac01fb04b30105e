"""Arithmetic on a value held as the sum of two floats, `high` and a much smaller `low`."""

from intrinsics import fma


def exact_sum(a, b):
    high = a + b
    b_taken = high - a
    return high, (a - (high - b_taken)) + (b - b_taken)


def ordered_sum(large, small):
    """The exact sum, if `large` is zero or has at least the exponent of `small`."""
    high = large + small
    return high, (large - high) + small


def exact_product(a, b):
    high = a * b
    return high, fma(a, b, -high)


def multiply(high, low, factor):
    product, error = exact_product(high, factor)
    return product, fma(low, factor, error)


def rounded_product(a, a_low, b, b_low):
    return fma(a, b, fma(a, b_low, a_low * b))


def rounded_quotient(a, a_low, b, b_low):
    reciprocal = 1.0 / b
    estimate = a * reciprocal
    residual = fma(-estimate, b, a) + fma(-estimate, b_low, a_low)
    return fma(residual, reciprocal, estimate)
