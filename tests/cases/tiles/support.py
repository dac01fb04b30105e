"""What the cases share: the decorator that lists one for recording, operands, and a table of results."""

from types import SimpleNamespace

import numpy as np
import triton
import triton.language as tl

CASES = {}

# A row of results has a type's number and up to 256 elements.
ROW = tl.constexpr(257)
NAN, INF = float("nan"), float("inf")


def case(*arguments, out=None, grid=(1, 1, 1), tolerance=0, elements=None):
    """Lists a kernel for recording. With a type as `out`, the last argument is a table of it to `put` results in.

    Floats may be off by `tolerance` times the greater of 1 and their size. `elements` has the types that NumPy
    lacks, by the number of the argument that holds their bits.
    """

    def register(kernel):
        CASES[id(kernel)] = SimpleNamespace(
            arguments=arguments, out=out, grid=grid, tolerance=tolerance, elements=elements or {}
        )
        return kernel

    return register


def array_of(dtype):
    return lambda *items: np.array(items, dtype)


i32, i64, f32, f64 = map(array_of, ["int32", "int64", "float32", "float64"])


def scrambled(count, dtype, span=101):
    """Whole numbers about zero in no order, whose sums are exact."""
    return ((np.arange(count) ** 2 * 37 + np.arange(count) * 11) % 1009 % span - span // 2).astype(dtype)


def bfloat16_bits(floats):
    return (floats.view(np.uint32) >> 16).astype(np.uint16)


@triton.jit
def number_of(dtype):
    """An integer's width, which is negative if it has a sign, or 100 more than a float's bits of fraction."""
    if dtype.is_floating():
        return 100 + dtype.fp_mantissa_width
    elif dtype.is_int_signed():
        return -dtype.primitive_bitwidth
    else:
        return dtype.primitive_bitwidth


@triton.jit
def put_one(row, given):
    value = given
    tl.store(row, number_of(value.dtype))
    if len(value.shape) == 0:
        tl.store(row + 1, value)
    else:
        tl.store(row + 1 + tl.arange(0, value.numel), tl.ravel(value))


@triton.jit
def put(out, values):
    """Fills a row with each value, and gives the next row."""
    for at in tl.static_range(len(values)):
        put_one(out + at * ROW, values[at])
    return out + len(values) * ROW


@triton.jit
def vector(x, LENGTH: tl.constexpr):
    return tl.load(x + tl.arange(0, LENGTH))


@triton.jit
def matrix(x, HEIGHT: tl.constexpr, WIDTH: tl.constexpr, STRIDE: tl.constexpr):
    """Rows may overlap, so that a short array makes a large matrix."""
    return tl.load(x + tl.arange(0, HEIGHT)[:, None] * STRIDE + tl.arange(0, WIDTH))


@triton.jit
def digest(x):
    """A number for each row of whole numbers, which depends on each one's place."""
    return tl.sum(x.to(tl.int32) * (2 * tl.arange(0, x.shape[-1]) + 1), len(x.shape) - 1)
