"""A pair of float32s stands for their sum. It has nearly a float64's digits, and most GPUs are far faster at it."""

from numba import cuda


def exact_sum(a, b):
    high = a + b
    b_taken = high - a
    return high, (a - (high - b_taken)) + (b - b_taken)


def add_number(pair, number):
    high, error = exact_sum(pair[0], number)
    return high, pair[1] + error


def add_pairs(a, b):
    high, error = exact_sum(a[0], b[0])
    return high, error + (a[1] + b[1])


def tidied(pair):
    """The same sum, with all that fits in the high part. A long run of additions needs that now and then."""
    return exact_sum(*pair)


def quotient(a, b, reciprocal):
    """`a / b`, given about `1 / b`. The low part has a float32's precision, however small it is."""

    def rest(high):
        return (cuda.fma(-high, b[0], a[0]) + cuda.fma(-high, b[1], a[1])) * reciprocal

    estimate = a[0] * reciprocal
    high = estimate + rest(estimate)
    return high, rest(high)


def reciprocal_root(pair):
    high, low = tidied(pair)
    estimate = cuda.libdevice.rsqrtf(high)
    root = high * estimate
    root_low = cuda.fma(low, estimate, cuda.fma(high, estimate, -root))
    error = cuda.fma(-root_low, estimate, cuda.fma(-root, estimate, 1.0))
    return cuda.fma(0.5 * estimate, error, estimate)
