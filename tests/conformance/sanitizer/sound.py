"""Patterns that look like bugs, and are not."""

from numba import cuda, float32, int32

ALL = 0xFFFFFFFF
NOTHING, OWN, INCLUSIVE = 0, 1, 2


def locked_sum(mutex, total):
    """Every thread takes one lock, and holds it for long enough that the others spin."""
    while cuda.atomic.cas(mutex, 0, 0, 1) != 0:
        pass
    cuda.threadfence()
    iterations = 0
    while iterations < 100:
        iterations += 1
    total[0] += cuda.grid(1)
    cuda.threadfence()
    cuda.atomic.exch(mutex, 0, 0)


def lock_of_the_block(sums):
    mutex, total = cuda.shared.array(1, int32), cuda.shared.array(1, int32)
    if cuda.threadIdx.x == 0:
        mutex[0] = total[0] = 0
    cuda.syncthreads()
    while cuda.atomic.cas(mutex, 0, 0, 1) != 0:
        pass
    cuda.threadfence_block()
    total[0] += cuda.threadIdx.x
    cuda.threadfence_block()
    cuda.atomic.exch(mutex, 0, 0)
    cuda.syncthreads()
    if cuda.threadIdx.x == 0:
        sums[cuda.blockIdx.x] = total[0]


def last_block_sums(tickets, parts, total):
    parts[cuda.grid(1)] = cuda.grid(1)
    cuda.threadfence()
    cuda.syncthreads()
    is_last = cuda.threadIdx.x == 0 and cuda.atomic.add(tickets, 0, 1) == cuda.gridDim.x - 1
    if is_last:
        tickets[0] = 0
    if cuda.syncthreads_or(is_last):
        cuda.threadfence()
        cuda.atomic.add(total, 0, parts[cuda.threadIdx.x :: cuda.blockDim.x].sum())


def look_back(states, own, inclusive):
    """Running sums of the blocks' numbers. A block takes what its predecessors have so far."""
    block = total = cuda.blockIdx.x
    if cuda.threadIdx.x > 0:
        return
    own[block] = total
    cuda.threadfence()
    cuda.atomic.exch(states, block, OWN)
    for earlier in range(block - 1, -1, -1):
        while (state := cuda.ldcv(states, earlier)) == NOTHING:
            pass
        if state == INCLUSIVE:
            total += cuda.ldcg(inclusive, earlier)
            break
        total += cuda.ldcg(own, earlier)
    inclusive[block] = total
    cuda.threadfence()
    cuda.atomic.exch(states, block, INCLUSIVE)


def early_return(n, out):
    """Threads that have returned count as arrived, and a value from one of them may be ignored."""
    cells, t = cuda.shared.array(64, int32), cuda.threadIdx.x
    cells[t] = t
    if t >= n:
        out[t] = -1
        return
    for iteration in range(2):
        cuda.syncthreads()
        following = cuda.shfl_down_sync(ALL, cells[63 - t], 1)
        out[t] = following if t + 1 < n else 0
        if t < 4:
            return


def float_extremes(highest):
    """These atomics begin with a load."""
    own = cuda.shared.array(1, float32)
    if cuda.threadIdx.x == 0:
        own[0] = 0
    cuda.syncthreads()
    cuda.atomic.max(own, 0, cuda.grid(1))
    cuda.syncthreads()
    cuda.atomic.max(highest, 0, own[0])


def pass_on(total):
    """An exchange may be the first write. Each number leaves the cell once, and the last stays."""
    cell = cuda.shared.array(1, float32)
    if cuda.threadIdx.x == 0:
        cuda.atomic.exch(cell, 0, 0.5)
    cuda.syncthreads()
    cuda.atomic.add(total, 0, cuda.atomic.exch(cell, 0, cuda.threadIdx.x))
    cuda.syncthreads()
    if cuda.threadIdx.x == 0:
        cuda.atomic.add(total, 0, cell[0])


def slow_signal(iterations, cells):
    """The last thread counts for long in memory alone, while all others wait for it."""
    if cuda.grid(1) == cuda.gridsize(1) - 1:
        while cuda.atomic.cas(cells, 0, count := cuda.atomic.load(cells, 0), count + 1) < iterations:
            pass
        cuda.atomic.store(cells, 1, 1)
    elif cuda.threadIdx.x == 0:
        while cuda.atomic.load(cells, 1) == 0:
            pass
    cuda.syncthreads()
    cuda.atomic.add(cells, 2, cuda.atomic.load(cells, 1))


def relay(turn):
    """Each block's loop repeats one swap, and the blocks' turns come from the last to the first."""
    own = cuda.gridDim.x - 1 - cuda.blockIdx.x
    while cuda.atomic.cas(turn, 0, own, own + 1) < cuda.gridDim.x:
        pass


def patient_blocks(cells):
    """A block waits as one, for a thread that first gives up on a signal."""
    if cuda.blockIdx.x < cuda.gridDim.x - 1:
        while not cuda.syncthreads_or(cuda.threadIdx.x == 0 and cuda.atomic.load(cells, 1) != 0):
            pass
    elif cuda.threadIdx.x == 0:
        patience = 1e30
        while cuda.atomic.load(cells, 0) == 0 and patience > 1:
            patience *= 0.997
        cuda.atomic.store(cells, 1, 1)
    cuda.atomic.add(cells, 2, 1)


def best_of_half_a_warp(out):
    """The upper lanes branch on values from outside the mask, and their results are ignored."""
    at = t = cuda.threadIdx.x
    if t < 16:
        best, distance = t * 7 % 16, 8
        while distance > 0:
            other, other_at = cuda.shfl_down_sync(0xFFFF, (best, at), distance)
            if other > best or (other == best and other_at < at):
                best, at = other, other_at
            distance //= 2
    if t == 0:
        out[0] = at
