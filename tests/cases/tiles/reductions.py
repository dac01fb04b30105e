"""Reductions, scans, sorting and histograms."""

import numpy as np
import triton
import triton.language as tl

from support import INF, NAN, case, digest, f32, matrix, put, scrambled, vector

NUMBERS = scrambled(64, np.int32)
TIED = scrambled(64, np.int32, 5)
AWKWARD = f32(1, NAN, -3, 2, NAN, NAN, NAN, NAN, -INF, -INF, -INF, -INF, INF, 0.5, -INF, -0.0)


@case(NUMBERS, out=np.int64)
@triton.jit
def of_integers(x, out):
    table, cube = matrix(x, 4, 8, 8), vector(x, 64).reshape(2, 8, 4)
    byte, ubyte = (table * 5).to(tl.int8), table.to(tl.uint8)
    out = put(out, (tl.sum(table), table.sum(0), tl.sum(table, -1), tl.sum(cube, 1), tl.sum(table * 2**26, 1)))
    out = put(out, (tl.sum(byte, 1), tl.sum(ubyte, 1), tl.sum(byte, 1, dtype=tl.int8), tl.sum(table > 0, 0)))
    out = put(out, (tl.max(table, 1), table.min(0), tl.max(ubyte), tl.min(byte, 1), tl.max(table.to(tl.uint64), 0)))
    out = put(out, (tl.xor_sum(table, 1), tl.xor_sum(byte), tl.reduce_or(table & 73, 0), tl.reduce_or(table > 40, 1)))
    put(out, (table - tl.max(table, 1, keep_dims=True), table + tl.sum(table, keep_dims=True), table[:, None].sum(1)))


@case(NUMBERS, AWKWARD, out=np.float32)
@triton.jit
def of_floats(x, y, out):
    table, awkward = matrix(x, 4, 8, 8) * 0.25, matrix(y, 4, 4, 4)
    half, brain = table.to(tl.float16), table.to(tl.bfloat16)
    out = put(out, (tl.sum(table, 1), tl.sum(half, 0), tl.sum(brain, 0), tl.sum(half, 1, dtype=tl.float32)))
    out = put(out, (tl.max(half, 1), tl.min(brain, 0), tl.sum(table.to(tl.float64)), tl.min(table.to(tl.float64), 1)))
    out = put(out, (tl.max(awkward, 1), tl.min(awkward, 1), tl.sum(awkward, 1), tl.max(awkward, 0)))
    put(out, tl.max(half, 1, return_indices=True) + tl.min(brain, 0, return_indices=True))


@case(TIED, NUMBERS, out=np.int32)
@triton.jit
def indices_of_extremes(x, y, out):
    tied, distinct = matrix(x, 8, 8, 8), vector(y, 16) * 16 + tl.arange(0, 16)
    out = put(out, (tl.argmax(tied, 0), tied.argmax(1), tl.argmin(tied * 0.5, 1), tl.argmin(tied.to(tl.uint8), 0)))
    out = put(out, (tl.argmax(distinct, 0, tie_break_left=False), tied + tl.argmin(tied, 1, keep_dims=True)))
    out = put(out, tl.max(tied.to(tl.int8), 1, return_indices=True) + (tl.argmax(matrix(x, 32, 32, 1), 0),))
    put(out, (tl.argmax(tl.where(tied > 5, tied, float("-inf")), 1),))


@triton.jit
def product(a, b):
    return a * b


@triton.jit
def span(low, high, other_low, other_high):
    return tl.minimum(low, other_low), tl.maximum(high, other_high)


@triton.jit
def farthest(a, b):
    if tl.abs(2 * a + 1) * 2 + (a > 0) > tl.abs(2 * b + 1) * 2 + (b > 0):
        return a
    return b


@triton.jit
def compose(scale, shift, next_scale, next_shift):
    return scale * next_scale, shift * next_scale + next_shift


@case(NUMBERS, out=np.int64)
@triton.jit
def custom_reductions(x, out):
    table = matrix(x, 4, 8, 8)
    out = put(out, (tl.reduce(table | 1, 1, product), table.reduce(0, farthest), tl.reduce(table, None, farthest)))
    put(out, tl.reduce((table, table.to(tl.float64) * 2), 1, span, keep_dims=True))


@case(NUMBERS, out=np.int64)
@triton.jit
def scans(x, out):
    table, cube = matrix(x, 4, 8, 8), vector(x, 16).reshape(2, 4, 2)
    out = put(out, (tl.cumsum(table), table.cumsum(1), tl.cumsum(table, -1, reverse=True), tl.cumsum(cube, 1)))
    out = put(out, [tl.cumsum(table.to(dtype), 0) for dtype in (tl.int8, tl.float16, tl.bfloat16, tl.float64)])
    out = put(out, (tl.cumsum(table > 0, 1), tl.cumsum(table * 5, 1, dtype=tl.int8), tl.cumprod(table | 1, 1)))
    out = put(out, ((table % 4 + 0.0).cumprod(0, True), tl.cumprod(table.to(tl.int8), 0)))
    out = put(out, tl.associative_scan((table | 1, table), 1, compose))
    put(out, tl.associative_scan((table | 1, table), 0, compose, reverse=True) + (table.associative_scan(1, farthest),))


@case(scrambled(256, np.int32), out=np.int32)
@triton.jit
def across_warps(x, out):
    table = matrix(x, 16, 128, 8)
    line = table.ravel()
    out = put(out, (tl.sum(line), tl.argmin(line, 0), tl.sum(table, 1), digest(tl.max(table, 0))))
    out = put(out, (digest(tl.cumsum(line).reshape(16, 128)), digest(tl.cumsum(table, 0, reverse=True))))
    put(
        out,
        (digest(tl.associative_scan((table | 1, table), 1, compose, reverse=True)[1]), tl.histogram(line + 50, 128)),
    )


@case(NUMBERS, out=np.float32, tolerance=5e-7)
@triton.jit
def softmax_and_rounded_sums(x, out):
    table = matrix(x, 4, 8, 8) * 0.1
    out = put(out, (tl.sum(table * table, 1), tl.cumsum(tl.abs(table), 0), tl.cumprod(table + 6, 0)))
    out = put(out, (tl.softmax(vector(x, 16) * 0.5), tl.softmax(table), table.softmax(1, keep_dims=True)))
    put(out, (tl.softmax(matrix(x, 4, 4, 4) * 0.01, 1),))


@case(NUMBERS, out=np.float32)
@triton.jit
def sorting(x, out):
    line, table = vector(x, 64), matrix(x, 2, 8, 8)
    out = put(out, (tl.sort(line), tl.sort(table * 0.5, descending=True), tl.sort(table.to(tl.uint8), 1)))
    out = put(out, (tl.topk(table, 2), tl.topk(table.to(tl.float16), 4), tl.topk(table.to(tl.int8), 8)))
    out = put(out, (tl.sort(tl.where(tl.abs(table) > 20, table * float("inf"), table)), tl.topk(line, 4)))
    put(out, (tl.bitonic_merge(table), tl.bitonic_merge(tl.abs(tl.arange(0, 8) * 3 - 10), descending=True)))


@case(NUMBERS, out=np.int32)
@triton.jit
def histograms(x, out):
    line = vector(x, 64)
    out = put(out, (tl.histogram(line & 7, 8), (line & 31).histogram(32, mask=line > 0), tl.histogram(line & 1, 2)))
    put(out, (tl.histogram(vector(x, 4) & 3, 64),))
