"""What the crate's kernels come from."""

from numba import cuda

STEP = 10


@cuda.jit
def tenth(x):
    x[0] = x[0] * 0.1 + x[1]
