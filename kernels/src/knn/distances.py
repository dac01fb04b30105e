"""True distances, in float64, where no square or product of float32s overflows or underflows."""

import math

from numba import cuda, float64, uint64

# An inner product that is this many times smaller than its terms has lost too many digits.
CANCELLATION = 256.0
EXPONENT = 0x7FF0_0000_0000_0000


def fold(q, b, add, total):
    """Adds each pair of elements to the total, in order. Pairs of zeros may follow the last."""
    for start in range(0, len(q), 4):
        for x, y in zip(cuda.vector.load(q[start:], 4), cuda.vector.load(b[start:], 4)):
            total = add(total, float64(x), float64(y))
    return total


def squared_distance(q, b):
    return fold(q, b, lambda total, x, y: cuda.fma(x - y, x - y, total), float64(0))


def inner_product(q, b):
    def add(sums, x, y):
        return cuda.fma(x, y, sums[0]), cuda.fma(abs(x), abs(y), sums[1])

    total, magnitude = fold(q, b, add, (float64(0), float64(0)))
    return cancelling_sum(q, b, magnitude) if CANCELLATION * abs(total) < magnitude else total


def cancelling_sum(q, b, magnitude):
    """The inner product to within a few roundings of its own size, however large the products' `magnitude`.

    Each product is exact. A pass takes from each the bits down to a unit, which is coarse enough that their sum is
    exact too. The total can round only once it dwarfs all that is left.
    """
    total, left, last_unit = float64(0), magnitude, 4 * power_below(magnitude)
    while left > 2.0**-53 * abs(total):
        unit, taken, left = 2.0**-51 * power_below(left), float64(0), float64(0)
        for x, y in zip(q, b):
            product = float64(x) * y
            before, after = remainder(product, last_unit), remainder(product, unit)
            taken += before - after
            left += abs(after)
        total, last_unit = total + taken, unit
    return total


def power_below(x):
    return uint64(x.view(uint64) & EXPONENT).view(float64)


def remainder(x, power_of_two):
    return x - math.trunc(x * (1.0 / power_of_two)) * power_of_two
