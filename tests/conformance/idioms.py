"""Habits of kernels in the wild. Running this file prints what CPython makes of each."""

import itertools
import sys
import types

if __name__ == "__main__":
    import numpy

    sys.modules["cupy"] = numpy
    cuda = types.SimpleNamespace(grid=lambda _: thread)
else:
    from numba import cuda

import cupy as cp

THIRD = cp.float32(1 / 3)
NEIGHBOURS = tuple(itertools.product((-1, 0, 1), range(2)))


def bucket(value):
    if value < 0:
        return None
    if value < 5:
        return value // 2


def or_else(value, default=None):
    return default if value is None else value


def none_on_some_paths(x):
    i = cuda.grid(1)
    found = bucket(x[i])
    best = None
    for step in range(x[i]):
        if best is None or step % 3 > best:
            best = step % 3
    pair = (found, 7) if x[i] % 2 else None
    total = or_else(found, 9) + 10 * (best or 8) + 100 * (found == 1) + 1000 * (found != best)
    if pair is not None:
        total += 10000 * pair[1]
    x[i] = total


def none_as_a_number(x):
    i = cuda.grid(1)
    x[i] = bucket(x[i]) + 1


def carried_variables(x):
    i = cuda.grid(1)
    total = last = seen = k = kept = 0
    peek = lambda: seen
    for a in range(x[i]):
        total += peek() + kept
        seen = a + 1
        for k in range(a):
            scratch = k * a
            if scratch % 2:
                kept = scratch
            last = scratch
        n = 0
        while n < a:
            scratch = n
            n = scratch + 2
        else:
            total += n
    x[i] = total + 100 * last + 10000 * k


def library_constants(x):
    i = cuda.grid(1)
    row, column = NEIGHBOURS[x[i]]
    x[i] = int(cp.float64(THIRD) * 1e9) + 10 * row + column


def row_sums(rows, sums, offset=64):
    """A loop whose length differs within a warp, then barriers, then shuffles."""
    partial = cuda.shared.array(128, "int64")
    t, total = cuda.threadIdx.x, 0
    row, at = rows[cuda.blockIdx.x], t
    while at < len(row):
        total += row[at]
        at += 128
    partial[t] = total
    cuda.syncthreads()
    while offset >= 32:
        if t + offset < len(row) and t < offset:
            total += partial[t + offset]
            partial[t] = total
        cuda.syncthreads()
        offset //= 2
    while offset > 0:
        total += cuda.shfl_down_sync(0xFFFFFFFF, total, offset)
        offset //= 2
    if t == 0:
        sums[cuda.blockIdx.x] = total


def row_sums_from_data(rows, sums, offsets):
    """The threads run the same iterations, but the compiler can't know that."""
    row_sums(rows, sums, offsets[cuda.threadIdx.x])


if __name__ == "__main__":
    for kernel in (none_on_some_paths, carried_variables, library_constants):
        data = [-1, 0, 1, 2, 3, 5]
        for thread in range(len(data)):
            kernel(data)
        print(kernel.__name__, data)
