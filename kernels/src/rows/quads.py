"""The threads along a block's x axis share a row, and a warp may hold several short rows.

A thread takes its elements in quads, four adjacent ones that travel together.
"""

import math

from numba import cuda, float32, uint32

ALL_LANES = 0xFFFFFFFF


def own_row():
    return cuda.blockIdx.x * cuda.blockDim.y + cuda.threadIdx.y


def own_column(step):
    return 4 * (step * cuda.blockDim.x + cuda.threadIdx.x)


def own_quads(row, padding, held):
    """This thread's share of a row, as the steps and the source that `read` takes.

    It keeps `held` quads in registers. With 0 it reads them each time, so the row may have any length.
    """
    if held == 0:
        return range(own_column(0), len(row), 4 * cuda.blockDim.x), (row, padding)
    quads = cuda.local.array((held, 4), float32)
    for step in range(held):
        quads[step, :] = cuda.vector.load(row[own_column(step) :], 4, padding)
    return range(held), (quads,)


def read(source, step):
    """A column, and the quad that starts there."""
    if len(source) == 1:
        return own_column(step), tuple(source[0][step])
    row, padding = source
    return step, cuda.vector.load(row[step:], 4, padding)


def quad_of(item):
    return item(0), item(1), item(2), item(3)


def across_lanes(value, combine, lanes):
    """Combines each run of so many lanes, rounded up to a power of two."""
    for distance in (1, 2, 4, 8, 16):
        if distance < lanes:
            value = combine(value, cuda.shfl_xor_sync(ALL_LANES, value, distance))
    return value


def across_row(items, combine, nothing):
    """Combines a tuple of float32 from each of a row's threads, whose number is a power of two or whole warps.

    `combine` must commute, and `nothing` must change nothing. That saves half the work of `cuda.block.reduce`.
    """
    if cuda.blockDim.x <= cuda.warpsize:
        return across_lanes(items, combine, cuda.blockDim.x)
    totals, warps = cuda.shared.array((32, len(items)), float32), cuda.blockDim.x >> 5
    items = across_lanes(items, combine, 32)
    # The readers of an earlier call's totals must have finished.
    cuda.syncthreads()
    if cuda.laneid == 0:
        totals[cuda.threadIdx.x >> 5, :] = items
    cuda.syncthreads()
    # Each run of lanes reads all the totals.
    warp = cuda.laneid & (ALL_LANES >> cuda.clz(uint32(warps - 1)))
    return across_lanes(tuple(totals[warp]) if warp < warps else nothing, combine, warps)


def sum_across_row(value):
    return across_row((value,), lambda a, b: (a[0] + b[0],), (float32(0),))[0]


def max_across_row(value):
    return across_row((value,), lambda a, b: (max(a[0], b[0]),), (float32(-math.inf),))[0]
