"""Reductions along the middle of three axes.

A block has a result for each of its threads along x and z, and those along y share the work for it.
The grid's y cuts the axis into chunks, whose results another launch reduces.
"""

from keys import encode
from numba import cuda, float32, float64, int64

THREADS = 256


def find_place(out):
    """This thread's plane, chunk and column, and whether `out` has those."""
    size, thread = cuda.blockDim, cuda.threadIdx
    planes, chunks, columns = out.shape
    plane, column = divmod((cuda.blockIdx.x * size.z + thread.z) * size.x + thread.x, max(columns, 1))
    chunk = cuda.blockIdx.y
    return plane, chunk, column, plane < planes and chunk < chunks and column < columns


def across_lanes(values, op, cells):
    """Combines the tuples of the threads along y, in the first of them."""
    size, thread = cuda.blockDim, cuda.threadIdx
    own = (thread.z * size.y + thread.y) * size.x + thread.x
    half = size.y // 2
    while half > 0:
        if half <= thread.y < 2 * half:
            for cell, value in zip(cells, values):
                cell[own % THREADS] = value
        cuda.syncthreads()
        if thread.y < half:
            values = op(values, (own + half * size.x) % THREADS)
        half //= 2
    return values


@cuda.jit(launch_bounds=THREADS)
def add_along(x, length, divisor, sums):
    """Only floats are divided."""
    cells = cuda.shared.array(THREADS, x.dtype)
    plane, chunk, column, is_inside = find_place(sums)
    total = x.dtype(0)
    if is_inside:
        line = x[plane, chunk * length :, column][:length]
        for at in range(cuda.threadIdx.y, len(line), cuda.blockDim.y):
            total = x.dtype(total + line[at])
    (total,) = across_lanes((total,), lambda own, other: (x.dtype(own[0] + cells[other]),), (cells,))
    if is_inside and cuda.threadIdx.y == 0:
        sums[plane, chunk, column] = total / divisor if x.dtype in (float32, float64) else total


@cuda.jit(launch_bounds=THREADS)
def find_best_along(x, length, origins, code, nans, values, indices):
    """Finds the first of the greatest keys. `origins`, unless empty, has the index of each element."""
    keys, places = cuda.shared.array(THREADS, x.dtype), cuda.shared.array(THREADS, int64)
    plane, chunk, column, is_inside = find_place(values)
    # All NaNs get the least of their keys, so that they tie.
    ceiling = x.dtype(-max(nans, 1))
    best, place = x.dtype(0), int64(0)
    if is_inside:
        line = x[plane, chunk * length :, column][:length]
        for at in range(cuda.threadIdx.y, len(line), cuda.blockDim.y):
            key = min(encode(line[at], code), ceiling)
            if key > best:
                best, place = key, at

    def better(own, other):
        key, at = keys[other], places[other]
        return (key, at) if key > own[0] or (key == own[0] and at < own[1]) else own

    _, place = across_lanes((best, place), better, (keys, places))
    if is_inside and cuda.threadIdx.y == 0:
        place += chunk * length
        values[plane, chunk, column] = x[plane, place, column]
        indices[plane, chunk, column] = origins[plane, place, column] if origins.shape[1] > 0 else place
