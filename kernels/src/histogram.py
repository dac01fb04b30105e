"""Counts in bins of equal width. histogram.rs works out each `scale`."""

from numba import cuda, float64, uint32, uint64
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


def count_floats(x, first, last, low, scale, counts):
    def bin_of(value):
        which = min(uint32((float64(value) - low) * scale), uint32(len(counts) - 1))
        return which if (x.dtype(first) <= value) & (value <= x.dtype(last)) else NO_BIN

    count(x, counts, bin_of)
