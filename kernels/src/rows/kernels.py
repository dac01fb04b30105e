"""Softmax and layer norm. The threads along a block's x axis share a row, and a warp may hold several short rows.

A thread takes its elements in quads, four adjacent ones that travel together.
"""

import math
import operator

from numba import cuda, float32, float64

# How many quads a thread keeps in registers. With 0 it reads them again, so a row may have any length.
HELD = 0


def own_row():
    return cuda.blockIdx.x * cuda.blockDim.y + cuda.threadIdx.y


def own_column(turn):
    return 4 * (turn * cuda.blockDim.x + cuda.threadIdx.x)


def own_quads(row, padding):
    """This thread's share of a row, as the turns and the source that `read` takes."""
    if HELD == 0:
        return range(own_column(0), len(row), 4 * cuda.blockDim.x), (row, padding)
    held = cuda.local.array((HELD, 4), float32)
    for turn in range(HELD):
        held[turn, :] = cuda.vector.load(row[own_column(turn) :], 4, padding)
    return range(HELD), held


def read(source, turn):
    """A column, and the quad that starts there."""
    if HELD == 0:
        row, padding = source
        return turn, cuda.vector.load(row[turn:], 4, padding)
    return own_column(turn), tuple(source[turn])


def quad_of(item):
    return item(0), item(1), item(2), item(3)


def across_row(value, combine):
    """Combines the values of a row's threads, whose number is a power of two or fills the block."""
    if cuda.blockDim.x > cuda.warpsize:
        return cuda.block.reduce(value, combine)
    for distance in (16, 8, 4, 2, 1):
        if distance < cuda.blockDim.x:
            value = combine(value, cuda.shfl_xor_sync(0xFFFFFFFF, value, distance))
    return value


@cuda.jit(launch_bounds=1024)
def softmax_rows(x, out):
    row = own_row()
    if row >= len(x):
        return
    turns, source = own_quads(x[row], -math.inf)
    top = float32(-math.inf)
    for turn in turns:
        top = max(top, *read(source, turn)[1])
    top = across_row(top, max)

    def powers(quad):
        return quad_of(lambda i: math.exp(quad[i] - top))

    total = float32(0) if HELD else float64(0)
    for turn in turns:
        total += sum(powers(read(source, turn)[1]))
    scale = 1.0 / across_row(float32(total), operator.add)
    for turn in turns:
        column, quad = read(source, turn)
        quad = powers(quad)
        cuda.vector.store(out[row, column:], quad_of(lambda i: quad[i] * scale))


@cuda.jit(launch_bounds=1024)
def normalise_rows(x, weight, bias, epsilon, reciprocal_length, out):
    """An empty weight or bias is left out."""
    row = own_row()
    if row >= len(x):
        return
    # The first element is within sqrt(n) deviations of the mean, so moments about it lose little to cancellation.
    origin = x[row, 0]
    turns, source = own_quads(x[row], origin)
    first, second = float64(0), float64(0)
    for turn in turns:
        for item in read(source, turn)[1]:
            offset = float64(item) - origin
            first += offset
            second += offset * offset
    first, second = across_row((first, second), lambda a, b: (a[0] + b[0], a[1] + b[1]))
    first, second = first * reciprocal_length, second * reciprocal_length
    scale = float32(cuda.libdevice.rsqrt(second - first * first + epsilon))
    # In two parts, as its rounding would show where the mean dwarfs the deviation.
    mean = float32(origin + first)
    mean_rest = float32(float64(origin) - mean + first)
    for turn in turns:
        column, quad = read(source, turn)
        w, b = cuda.vector.load(weight[column:], 4, 1.0), cuda.vector.load(bias[column:], 4, 0.0)
        cuda.vector.store(out[row, column:], quad_of(lambda i: (quad[i] - mean - mean_rest) * scale * w[i] + b[i]))


@cuda.jit(launch_bounds=1024)
def sum_squares(x, out):
    row = own_row()
    if row >= len(x):
        return
    turns, source = own_quads(x[row], 0.0)
    total = float32(0)
    for turn in turns:
        for item in read(source, turn)[1]:
            total += item * item
    total = across_row(total, operator.add)
    if cuda.threadIdx.x == 0:
        out[row] = total
