import math

from numba import float32, vectorize

FLOOR = 0.5


def clipped(x):
    if x < 0:
        raise ValueError("below zero")
    return max(x, FLOOR)


@vectorize(["float32(float32, int64)", float32(float32, float32)], target="cuda")
def root(x, degree):
    return math.pow(clipped(x), 1 / degree)
