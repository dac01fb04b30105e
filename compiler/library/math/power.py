"""pow, as exp(y * log(x)) with the product held in two words."""

from intrinsics import inf, like, nan, select, trunc

from double_word import multiply
from floats import sign_bit

from .exponential import exp_of_sum
from .logarithm import fine_log_parts


def pow(x, y):
    high, low = fine_log_parts(abs(x))
    product, product_low = multiply(high, low, y)
    magnitude = exp_of_sum(product, product_low)
    if (x > 0.0) & (x < inf) & (abs(y) < inf):
        return magnitude
    return unusual_pow(x, y, magnitude)


def unusual_pow(x, y, magnitude):
    """pow for a negative, zero or non-finite argument, given |x| ** y for finite ones."""
    a = abs(x)
    if y == 0.0 or x == 1.0 or (a == 1.0 and abs(y) == inf):
        return like(x, 1.0)
    if x != x or y != y or (-inf < x < 0.0 and y != trunc(y)):
        return like(x, nan)
    if a == 0.0 or a == inf or abs(y) == inf:
        magnitude = select((a > 1.0) == (y > 0.0), like(x, inf), 0.0)
    odd = abs(y - 2.0 * trunc(0.5 * y)) == 1.0
    return select(odd and sign_bit(x), -magnitude, magnitude)
