"""Counts in bins of equal width. histogram.rs works out each `scale`."""

from numba import cuda, float32, float64, int32, uint32, uint64
from numba.cuda.libdevice import umul64hi

NO_BIN = uint32(0xFFFFFFFF)


def count(x, counts, bin_of):
    mine = range(cuda.grid(1), len(x), cuda.gridsize(1))
    own = cuda.shared.array(0, uint32)
    if len(own) <= len(counts):
        for i in mine:
            if (which := bin_of(x[i])) < len(counts):
                cuda.atomic.add(counts, which, 1)
        return

    # The block has room to count by itself. A spare bin for what is left out saves a branch.
    own[cuda.threadIdx.x :: cuda.blockDim.x] = 0
    cuda.syncthreads()
    for i in mine:
        cuda.atomic.add(own, min(bin_of(x[i]), uint32(len(own) - 1)), 1)
    cuda.syncthreads()
    for which in range(cuda.threadIdx.x, len(counts), cuda.blockDim.x):
        if own[which] > 0:
            cuda.atomic.add(counts, which, own[which])


def count_integers(x, first, span, scale, counts):
    """`scale` is the number of bins to a value, with as many bits after the point as make the product exact."""
    whole, upper, lower = scale

    def bin_of(value):
        offset = x.dtype(value - x.dtype(first))
        which = offset * whole + umul64hi(offset, upper)
        if x.itemsize == 8:
            carried = uint64(umul64hi(offset, lower))
            which += offset * upper + carried < carried
        return uint32(which) if offset <= x.dtype(span) else NO_BIN

    count(x, counts, bin_of)


def float_bin(value, low, scale, bins):
    """What defines the bins of floats of both sizes."""
    return min(uint32((float64(value) - low) * scale), uint32(bins - 1))


def count_floats(x, first, last, low, scale, counts):
    def bin_of(value):
        which = float_bin(value, low, scale, len(counts))
        return which if (x.dtype(first) <= value) & (value <= x.dtype(last)) else NO_BIN

    count(x, counts, bin_of)


def find_edges(first, last, low, scale, edges, counts):
    """Zeroes the counts, and writes the least float32 in each bin or beyond it, and then the least past them all."""
    which = cuda.grid(1)
    if which > len(counts):
        return

    def flipped(bits):
        """Turns a float32's bits into an integer that orders as it does, and back."""
        return int32(bits ^ bits >> 31 & 0x7FFF_FFFF)

    def ordinal(value):
        return flipped(float32(value).view(int32))

    def reaches(place):
        return float_bin(flipped(place).view(float32), low, scale, len(counts)) >= which

    # The edge is above `before` and at most `after`. It is nearly always next to the obvious guess.
    before, after = ordinal(first) - 1, ordinal(0.0 if last == 0 else last) + 1
    guess = ordinal(low + which / scale)
    for place in (guess - 2, guess + 1):
        if before < place < after:
            before, after = (before, place) if reaches(place) else (place, after)
    while after - before > 1:
        place = (before + after) >> 1
        before, after = (before, place) if reaches(place) else (place, after)
    edges[which] = flipped(after).view(float32)
    if which < len(counts):
        counts[which] = 0


def count_by_edges(x, estimate, edges, counts):
    """Estimates each position among the bins in float32. Only one that rounds to an edge is in doubt."""
    unit, low, scale, rounder, fraction_bits = estimate
    fraction = uint32((1 << fraction_bits) - 1)

    def bin_of(value):
        """What is outside the range gets a bin that doesn't exist."""
        rounded = cuda.fma(cuda.fma(value, unit, -low), scale, rounder)
        position = uint32(rounded.view(uint32) - rounder.view(uint32))
        which, is_below = uint32(position >> (fraction_bits & 31)), False
        if (uint32(position & fraction) == 0) & (which < len(edges)):
            is_below = value < edges[which]
        return uint32(which - 1) if is_below else which

    count(x, counts, bin_of)
