"""Each block reduces a share of the array. A second launch, of one block, reduces their results."""

from keys import encode
from numba import cuda


def add_up(x, sums):
    total = x.dtype(0)
    for i in range(cuda.grid(1), len(x), cuda.gridsize(1)):
        total = x.dtype(total + x[i])
    total = cuda.block.sum(total, dtype=x.dtype)
    if cuda.threadIdx.x == 0:
        sums[cuda.blockIdx.x] = total


def better(a, b):
    return b if b[0] > a[0] or (b[0] == a[0] and b[1] < a[1]) else a


def find_best(x, origins, code, nans, values, indices):
    """Finds the first of the greatest keys. `origins`, unless empty, has the index of each thread's one element."""
    first = cuda.grid(1)
    if first >= len(x):
        return
    # All NaNs get the least of their keys, so that they tie.
    ceiling = x.dtype(-max(nans, 1))
    best, at = x.dtype(0), first
    for i in range(first, len(x), cuda.gridsize(1)):
        key = min(encode(x[i], code), ceiling)
        if key > best:
            best, at = key, i
    index = origins[at] if len(origins) > 0 else at
    _, winner = cuda.block.reduce((best, index), better)
    if index == winner:
        values[cuda.blockIdx.x], indices[cuda.blockIdx.x] = x[at], index
