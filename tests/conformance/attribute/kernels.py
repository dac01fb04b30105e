"""Kernels for the tests of the attribute."""

from numba import cuda
from settings import STEP


@cuda.jit
def add(x, y, out):
    i = cuda.grid(1)
    if i < len(out):
        out[i] = x[i] + y[i]


def make_scale(factor):
    @cuda.jit
    def scale(x):
        x[cuda.grid(1)] *= factor

    return scale


@cuda.jit
def advance(x):
    x[cuda.grid(1)] += STEP


@cuda.jit(device=True)
def damp(x):
    return x * 0.1
