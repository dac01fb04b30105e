"""Kernels that don't compile, by their own fault or perhaps by that of a guess."""

import numpy as np
from numba import cuda


@cuda.jit
def allocates(x, n):
    scratch = np.random.rand(n)
    x[0] = scratch[0]


@cuda.jit
def misspelt(x):
    i = cuda.grid(1)
    x[i] = x[j] + 1
    x[i] = cuda.threadIdx.w


@cuda.jit
def any_rank(x, out):
    """This is right for a 1-D `x`, though its other branch suggests two axes."""
    if x.ndim == 2:
        out[0] = x[0, 0]
    out[1] = x[0] + 1 if x.ndim == 1 else -x[0]


@cuda.jit("void(float32[:])")
def halves(x):
    x[len(x) / 2] = 0


@cuda.jit
def right(x):
    x[0] = 1.5
