"""Atomics. In the first cases each thread has a row of its own, so the old values are known."""

import numpy as np
from numba import cuda, int32

from support import case, f32, f64, i32, i64, pairs, put, scrambled, u32, u64


def with_cells(kernel, first, second):
    """Each of `second` is applied to a row of cells that start as each of `first`."""
    starts, operands = pairs(first, second)
    return case(operands, np.repeat(starts[:, None], 6, axis=1), out=first.dtype)(cuda.jit(kernel))


def arithmetic(operands, cells, out):
    i = cuda.grid(1)
    x, row = operands[i], cells[i]
    sums = cuda.atomic.add(cells, (i, 0), x), cuda.atomic.sub(row, 1, x)
    extremes = cuda.atomic.min(row, 2, x), cuda.atomic.max(row, 3, x)
    put(out[i], sums + extremes + (cuda.atomic.nanmin(row, -2, x), cuda.atomic.nanmax(cells, (i, -1), x)))


def bitwise(operands, cells, out):
    i = cuda.grid(1)
    x, row = operands[i], cells[i]
    logic = cuda.atomic.and_(row, 0, x), cuda.atomic.or_(row, 1, x), cuda.atomic.xor(row, 2, x)
    swaps = cuda.atomic.exch(row, 3, x), cuda.atomic.cas(row, 4, x, 99), cuda.atomic.compare_and_swap(row[5:], x, 77)
    put(out[i], logic + swaps)


def counters(limits, cells, out):
    i = cuda.grid(1)
    put(out[i], (cuda.atomic.inc(cells[i], 0, limits[i]), cuda.atomic.dec(cells[i], 1, limits[i])))


arithmetic_int32 = with_cells(arithmetic, i32(5, -(2**31)), i32(-7, 9))
arithmetic_int64 = with_cells(arithmetic, i64(5, -(2**40)), i64(-7, 2**33))
arithmetic_uint32 = with_cells(arithmetic, u32(5, 2**32 - 1), u32(7, 2**31))
arithmetic_uint64 = with_cells(arithmetic, u64(5, 2**64 - 1), u64(7, 2**63))
arithmetic_float32 = with_cells(arithmetic, f32(0.1, -3, np.nan), f32(-0.7, np.inf, np.nan))
arithmetic_float64 = with_cells(arithmetic, f64(0.1, -3, np.nan), f64(-0.7, np.inf, np.nan))
bitwise_int32 = with_cells(bitwise, i32(12, -6), i32(12, -6))
bitwise_int64 = with_cells(bitwise, i64(12, 12 - 2**40), i64(12, 12 - 2**40))
bitwise_uint32 = with_cells(bitwise, u32(12, 2**31 + 6), u32(12, 2**31 + 6))
bitwise_uint64 = with_cells(bitwise, u64(12, 2**63 + 12), u64(12, 2**63 + 12))
counters_uint32 = with_cells(counters, u32(0, 4, 5, 6), u32(0, 5))
counters_uint64 = with_cells(counters, u64(0, 4, 5, 2**40), u64(0, 5))


@case(
    scrambled(256, np.int32), np.zeros(8, np.int32), np.zeros(4, np.float32), np.zeros(2, np.uint64), grid=4, block=64
)
@cuda.jit
def contended(a, bins, floats, longs):
    shared, t, x = cuda.shared.array(8, int32), cuda.threadIdx.x, a[cuda.grid(1)]
    if t < 8:
        shared[t] = 0
    cuda.syncthreads()
    cuda.atomic.add(shared, x % 8, 1.9)
    cuda.syncthreads()
    if t < 8:
        cuda.atomic.add(bins, t, shared[t])
    cuda.atomic.add(floats, 0, x)
    cuda.atomic.sub(floats, 1, 0.5)
    cuda.atomic.max(floats, 2, x)
    cuda.atomic.min(floats, 3, -x)
    cuda.atomic.inc(longs, 0, 99)
    cuda.atomic.xor(longs, 1, x << 40)


@case(np.zeros(1, np.int32), np.zeros(1, np.int64), grid=4, block=40)
@cuda.jit
def a_lock_excludes(lock, total):
    while cuda.atomic.cas(lock, 0, 0, 1) != 0:
        pass
    cuda.threadfence()
    total[0] += cuda.grid(1)
    cuda.threadfence()
    cuda.atomic.exch(lock, 0, 0)
