"""Races on arguments, in four blocks of 16 threads. `mended` cures each, and its lines say `bug`."""

from numba import cuda


def stencil_in_place(mended, out, flags):
    i = cuda.grid(1)
    if i < 63 and (i % 2 == 0 or not mended):
        out[i] = out[i + 1] + 1  # bug


def barrier_between_blocks(mended, out, flags):
    i = cuda.grid(1)
    out[i] = i  # bug
    cuda.syncthreads()
    cuda.atomic.add(flags, 0, out[i ^ (8 if mended else 16)])  # bug


def forgets_its_block(mended, out, flags):
    i = cuda.grid(1)
    out[i if mended else cuda.threadIdx.x] = i  # bug


def no_grid_barrier(mended, out, flags):
    i = cuda.grid(1)
    out[i] = i  # bug
    if mended:
        cuda.cg.this_grid().sync()
    if i == 0:
        flags[0] = out[63]  # bug


def lock(flags):
    while cuda.atomic.cas(flags, 0, 0, 1) != 0:
        pass


def unlock_without_fence(mended, out, flags):
    lock(flags)
    cuda.threadfence()
    out[0] += 1  # bug
    if mended:
        cuda.threadfence()
    cuda.atomic.exch(flags, 0, 0)


def lock_without_fence(mended, out, flags):
    lock(flags)
    if mended:
        cuda.threadfence()
    out[0] += 1  # bug
    cuda.threadfence()
    cuda.atomic.exch(flags, 0, 0)


def fence_of_the_block(mended, out, flags):
    lock(flags)
    cuda.threadfence()
    out[0] += 1  # bug
    if mended:
        cuda.threadfence()
    cuda.threadfence_block()
    cuda.atomic.exch(flags, 0, 0)


def wrong_lock(mended, out, flags):
    own = flags[0 if mended else cuda.blockIdx.x % 2 :]
    lock(own)
    cuda.threadfence()
    out[0] += 1  # bug
    cuda.threadfence()
    cuda.atomic.exch(own, 0, 0)


def ticket_taken_too_early(mended, out, flags):
    i = cuda.grid(1)
    out[i] = i  # bug
    cuda.threadfence()
    if mended:
        cuda.syncthreads()
    if cuda.threadIdx.x == 0 and cuda.atomic.add(flags, 0, 1) == cuda.gridDim.x - 1:
        cuda.threadfence()
        flags[0] = 0
        flags[1] = out.sum()  # bug


def flag_is_a_plain_store(mended, out, flags):
    block = cuda.blockIdx.x
    if cuda.threadIdx.x == 0:
        while block > 0 and cuda.ldcv(flags, block - 1) == 0:  # bug
            pass
        if mended:
            cuda.atomic.exch(flags, block, 1)
        else:
            flags[block] = 1  # bug


def written_after_the_signal(mended, out, flags):
    block = cuda.blockIdx.x
    if cuda.threadIdx.x == 0:
        while block < 3 and cuda.atomic.add(flags, block + 1, 0) == 0:
            pass
        total = block + cuda.ldcg(out, block + 1)  # bug
        if mended:
            out[block] = total
        cuda.threadfence()
        cuda.atomic.exch(flags, block, 1)
        if not mended:
            out[block] = total  # bug


def count_read_by_the_last_thread(mended, out, flags):
    i = cuda.grid(1)
    slot = cuda.atomic.add(flags, 0, 1)  # bug
    out[slot] = 1
    if mended:
        cuda.cg.this_grid().sync()
    if i == 63:
        flags[1] = flags[0]  # bug
