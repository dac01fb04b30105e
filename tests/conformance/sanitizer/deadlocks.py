"""Launches that can never end, in four blocks of 16. `mended` cures each, and its lines say `bug`."""

from numba import cuda


def barrier_under_a_lock(mended, out, flags):
    while cuda.atomic.cas(flags, 0, 0, cuda.grid(1) + 1) != 0:  # bug
        pass
    if not mended:
        cuda.syncthreads()  # bug
    cuda.atomic.exch(flags, 0, 0)


def signal_after_a_grid_barrier(mended, out, flags):
    if mended:
        cuda.atomic.store(flags, 0, 1)
    while cuda.grid(1) == 40 and cuda.ldcv(flags, 0) == 0:  # bug
        pass
    cuda.cg.this_grid().sync()  # bug
    cuda.atomic.store(flags, 0, 1)


def signal_never_sent(mended, out, flags):
    block = cuda.blockIdx.x
    while block > 0 and cuda.atomic.load(flags, block - 1) == 0:  # bug
        cuda.nanosleep(20)
    if block != 1 or mended:
        cuda.atomic.store(flags, block, 1)
