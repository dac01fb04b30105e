import math

from numba import vectorize


@vectorize(["float32(float32, int64)"], target="cuda")
def root(x, degree):
    return math.pow(x, 1 / degree)
