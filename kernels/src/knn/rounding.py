"""Centres vectors, scales them to one length and rounds them to float16. filter.rs has the notation and the proof."""

import triton
import triton.language as tl

LENGTH = tl.constexpr(2.0**14)
TINY = tl.constexpr(2.0**-100)
# No key overflows while the squared sizes are within this.
LARGEST_SQUARE = tl.constexpr(2.0**120)
# An offset that puts a key beyond any vector's own.
BEYOND = tl.constexpr(2.0**126)


@triton.jit
def find_centre(queries, count, strides, centre):
    """Each element is the median of a sample, which neither a NaN nor an outlier can move far."""
    column, places = tl.program_id(0).to(tl.int64), tl.arange(0, 64)
    sample = tl.load(queries + places * count // 64 * strides[0] + column * strides[1])
    sample = tl.sort(tl.where(tl.abs(sample) < float("inf"), sample, 0.0))
    tl.store(centre + column, tl.sum(tl.where(places == 32, sample, 0.0)))


@triton.jit
def centred(rows, is_there, stride, centre, columns, dimension):
    inside = is_there[:, None] & (columns[None, :] < dimension)
    x = tl.load(rows[:, None] + columns[None, :] * stride, mask=inside, other=0.0).to(tl.float32)
    return x - tl.load(centre + columns, mask=columns < dimension, other=0.0)[None, :]


@triton.jit
def round_vectors(x, count, dimension, strides, centre, is_l2, error, halves, depth, sizes, offsets):
    """Rows past the last are padding. Like them, a vector that no bound holds for gets zeros and a size of 0."""
    rows, inner = tl.program_id(0) * 16 + tl.arange(0, 16), tl.arange(0, 64)
    starts, is_there = x + rows * strides[0], rows < count
    squares = tl.zeros((16, 64), tl.float32)
    for done in range(0, depth, 64):
        part = centred(starts, is_there, strides[1], centre, done + inner, dimension)
        squares += part * part
    square = tl.sum(squares, 1)
    size, is_usable = tl.sqrt(square + TINY), is_there & (square <= LARGEST_SQUARE)
    offset = tl.where(is_l2, (1 - error) * size * size, -error * size)
    tl.store(sizes + rows, tl.where(is_usable, size, 0.0))
    tl.store(offsets + rows, tl.where(is_usable, offset, tl.where(is_there, -BEYOND, BEYOND)))

    for done in range(0, depth, 64):
        part = centred(starts, is_there, strides[1], centre, done + inner, dimension)
        part = tl.where(is_usable[:, None], part * (LENGTH / size)[:, None], 0.0)
        tl.store(halves + done + rows[:, None] * depth + inner[None, :], part, mask=inner[None, :] < depth - done)
