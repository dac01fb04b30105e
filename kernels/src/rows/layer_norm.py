"""Layer norm in float32 alone, with the mean as a pair.

One pass sums the elements, and their squared offsets from a guess at the mean. It is repeated only if that guess
was poor, or if the squares left the range of float32 and the row has to be scaled.

A row is taken in chunks of whole quads, and a tail of up to three elements. A row of one chunk is HELD in registers.
"""

import math

from numba import cuda, float32, uint32

from pairs import add_number, add_pairs, quotient, reciprocal_root, tidied
from quads import ALL_LANES, across_row, max_across_row, own_column, own_row, quad_of, sum_across_row

# As in mod.rs. A row that isn't held has this many.
MOST_THREADS = 1024
# A thread's quads in a chunk.
QUADS = HELD or 4
# Below this, squares that underflowed might count. Above its reciprocal, the root might not be normal.
LEAST_VARIANCE = 2.0**-100
SMALLEST_NORMAL = 2.0**-126
ZERO = float32(0)


def whole_quad(array, column, otherwise):
    return cuda.vector.load(array[column:], 4) if column + 4 <= len(array) else quad_of(lambda _: otherwise)


def load_chunk(row, start):
    chunk = cuda.local.array((QUADS, 4), float32)
    for step in range(QUADS):
        chunk[step, :] = whole_quad(row, start + own_column(step), ZERO)
    return chunk


def chunk_starts(row):
    return (0,) if HELD else range(0, len(row), 4 * QUADS * cuda.blockDim.x)


def chunk_at(row, start, first_chunk):
    return first_chunk if HELD else load_chunk(row, start)


def fold_tail(row, add, total):
    """Thread 0 calls `add(total, column)` for each column of the tail."""
    if len(row) & 3 and cuda.threadIdx.x == 0:
        for i in range(3):
            if (column := (len(row) & -4) + i) < len(row):
                total = add(total, column)
    return total


def guess_mean(row, first_chunk, reciprocal_length):
    if not HELD:
        return sum_across_row(first_chunk.sum()) / (4 * QUADS * MOST_THREADS)
    return sum_across_row(fold_tail(row, lambda total, at: total + row[at], first_chunk.sum())) * reciprocal_length


def chunk_sums(chunk, columns, scale, guess):
    size, squares = ZERO, ZERO
    for step in range(QUADS):
        square = ZERO
        for item in chunk[step]:
            size, offset = cuda.fma(abs(item), scale, size), cuda.fma(item, scale, -guess)
            square = cuda.fma(offset, offset, square)
        if own_column(step) + 4 <= columns:
            squares += square
    # A sum that starts above all of its terms shows each rounding error in two operations.
    start = 3 * size
    high, low = start, ZERO
    for step in range(QUADS):
        for item in chunk[step]:
            before, high = high, cuda.fma(item, scale, high)
            low += cuda.fma(item, scale, before - high)
    return (high - start, low), (squares, ZERO)


def row_sums(row, first_chunk, scale, guess):
    """The sum of the scaled elements, and that of their squared offsets from the guess."""
    total, squares = (ZERO, ZERO), (ZERO, ZERO)
    for start in chunk_starts(row):
        more = chunk_sums(chunk_at(row, start, first_chunk), len(row) - start, scale, guess)
        total, squares = more if HELD else (tidied(add_pairs(total, more[0])), tidied(add_pairs(squares, more[1])))

    def add(sums, column):
        offset = cuda.fma(row[column], scale, -guess)
        return add_number(sums, row[column] * scale) + (cuda.fma(offset, offset, sums[2]),)

    sums = fold_tail(row, add, total + squares[:1])
    sums = across_row(sums, lambda a, b: add_pairs(a, b) + (a[2] + b[2],), (ZERO, ZERO, ZERO))
    return sums[:2], (sums[2], ZERO)


def fitting_scale(row, first_chunk, epsilon):
    """A power of two that brings the largest of the elements and the root of epsilon near to 1."""
    top = fold_tail(row, lambda top, at: max(top, abs(row[at])), math.sqrt(epsilon))
    for start in chunk_starts(row):
        for quad in chunk_at(row, start, first_chunk):
            for item in quad:
                top = max(top, abs(item))
    exponent = max_across_row(top).view(uint32) >> 23 & 0xFF
    return uint32((254 - min(max(exponent, 1), 253)) << 23).view(float32)


def moments(row, first_chunk, epsilon, length, reciprocal_length):
    """A scale, and for the scaled row its mean and its variance plus epsilon, as pairs."""
    guess, scale, floor = guess_mean(row, first_chunk, reciprocal_length), float32(1), epsilon
    # At worst one attempt finds that the row must be scaled, and the next finds its mean.
    attempts = 3
    while True:
        total, squares = row_sums(row, first_chunk, scale, guess)
        mean, spread = quotient(total, length, reciprocal_length), quotient(squares, length, reciprocal_length)
        miss = (mean[0] - guess) + mean[1]
        variance = add_number((spread[0], cuda.fma(-miss, miss, spread[1])), floor)

        must_scale = attempts == 3 and not LEAST_VARIANCE <= variance[0] + variance[1] <= 1 / LEAST_VARIANCE
        must_move = 8 * miss * miss > spread[0] and mean[0] != guess
        attempts -= 1
        # Rows that share a warp repeat together. One that had no need gets the same sums again.
        if attempts == 0 or not cuda.any_sync(ALL_LANES, must_scale or must_move):
            return scale, mean, variance
        fitting = fitting_scale(row, first_chunk, epsilon) if cuda.any_sync(ALL_LANES, must_scale) else scale
        if must_scale:
            guess, scale = ZERO, fitting
            # A constant row must give 0 unless epsilon is 0. In any other, the variance dwarfs this.
            floor = max(epsilon * scale * scale, SMALLEST_NORMAL) if epsilon > 0 else epsilon
        elif must_move:
            guess = mean[0]


@cuda.jit(launch_bounds=MOST_THREADS)
def normalise_rows(x, weight, bias, epsilon, length, reciprocal_length, out):
    """An empty weight or bias is left out. `length` is that of a row, as a pair."""
    if own_row() >= len(x):
        return
    row, written = x[own_row()], out[own_row()]
    first_chunk = load_chunk(row, 0)
    scale, mean, variance = moments(row, first_chunk, epsilon, length, reciprocal_length)
    inverse = ZERO if math.isinf(epsilon) else reciprocal_root(variance)

    def normal(item):
        return cuda.fma(cuda.fma(item, scale, -mean[0]), inverse, -mean[1] * inverse)

    def write_quads(adjust):
        for start in chunk_starts(row):
            chunk = chunk_at(row, start, first_chunk)
            for step in range(QUADS):
                column = start + own_column(step)
                quad = adjust(column, quad_of(lambda i: normal(chunk[step, i])))
                if column + 4 <= len(written):
                    cuda.vector.store(written[column:], quad)

    def affine(column, quad):
        w, b = whole_quad(weight, column, float32(1)), whole_quad(bias, column, ZERO)
        return quad_of(lambda i: cuda.fma(quad[i], w[i], b[i]))

    def write_one(_, column):
        w, b = weight[column] if column < len(weight) else 1.0, bias[column] if column < len(bias) else 0.0
        written[column] = cuda.fma(normal(row[column]), w, b)

    # For a row that isn't held, the second form would be unrolled until it spills.
    if len(weight) or len(bias) or not HELD:
        write_quads(affine)
    else:
        write_quads(lambda _, quad: quad)
    fold_tail(row, write_one, None)
