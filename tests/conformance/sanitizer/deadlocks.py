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


def barrier_under_a_lock_that_backs_off(mended, out, flags):
    delay, tries = 8, 0
    while cuda.atomic.cas(flags, 0, 0, 1) != 0:  # bug
        cuda.nanosleep(delay)
        tries += 1
        if delay < 256:
            delay *= 2
    if not mended:
        cuda.syncthreads()  # bug
    cuda.atomic.exch(flags, 0, 0)
    out[cuda.grid(1)] = tries < 0


def barrier_in_the_loop_of_a_lock(mended, out, flags):
    done = False
    while not done:  # bug
        if cuda.atomic.exch(flags, 0, 1) == 0:
            cuda.atomic.add(out, 0, 1)
            if not mended:
                cuda.syncthreads()  # bug
            cuda.atomic.exch(flags, 0, 0)
            done = True


def lanes_vote_while_others_are_at_a_barrier(mended, out, flags):
    if mended:
        cuda.atomic.store(flags, cuda.blockIdx.x, 1)
    if cuda.laneid < 8:
        while not cuda.any_sync(0xFF, cuda.atomic.load(flags, cuda.blockIdx.x) != 0):  # bug
            pass
    cuda.syncthreads()  # bug
    cuda.atomic.store(flags, cuda.blockIdx.x, 1)
