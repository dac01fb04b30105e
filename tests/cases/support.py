"""What the cases share: the decorator that lists one for recording, operands, and kernel factories."""

import itertools
from types import SimpleNamespace

import numpy as np
from numba import cuda
from numba.cuda.misc.special import literal_unroll

CASES = {}

# The most results that one thread can `put`.
ROW = 64


def case(*arguments, out=None, grid=1, block=None, shared_bytes=0, tolerance=0):
    """Lists a kernel for recording. A block has a thread for each item of the first argument, unless it is given.

    With a type as `out`, the last argument is a table of it with a row for each thread. Floats may be off by
    `tolerance` times the greater of 1 and their size.
    """

    def register(kernel):
        blocks, threads = (*np.ravel(grid).tolist(), 1, 1), (*np.ravel(block or len(arguments[0])).tolist(), 1, 1)
        table = [np.zeros((np.prod(blocks + threads), ROW), out)] if out else []
        CASES[id(kernel)] = SimpleNamespace(
            arguments=[*arguments, *table],
            grid=blocks[:3],
            block=threads[:3],
            shared_bytes=shared_bytes,
            tolerance=tolerance,
        )
        return kernel

    return register


def pairs(first, second):
    """Two arrays that hold each item of the first beside each of the second."""
    left, right = zip(*itertools.product(first, second))
    return np.array(left, first.dtype), np.array(right, second.dtype)


def array_of(dtype):
    return lambda *items: np.array(items, dtype)


i32, i64, u32, u64 = map(array_of, ["int32", "int64", "uint32", "uint64"])
f32, f64, c64, c128 = map(array_of, ["float32", "float64", "complex64", "complex128"])


def scrambled(shape, dtype):
    """Small whole numbers in no order, whose sums are exact in any type."""
    return (np.arange(np.prod(shape)) * 37 % 101).astype(dtype).reshape(shape)


@cuda.jit(device=True)
def put(row, values):
    """Stores each value straight from its own type. Unlike `row[:] = values`, the types may differ."""
    column = 0
    for value in literal_unroll(values):
        row[column] = value
        column += 1


def unary(function):
    """The kernel that puts the results of `function(a[i])` in row `i`."""
    helper = cuda.jit(device=True)(function)

    @cuda.jit
    def kernel(a, out):
        i = cuda.grid(1)
        put(out[i], helper(a[i]))

    return kernel


def binary(function):
    """The kernel that puts the results of `function(a[i], b[i])` in row `i`."""
    helper = cuda.jit(device=True)(function)

    @cuda.jit
    def kernel(a, b, out):
        i = cuda.grid(1)
        put(out[i], helper(a[i], b[i]))

    return kernel
