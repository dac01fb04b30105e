"""A block's candidates for the k best entries, in shared memory and in no order.

Threads offer entries in rounds, and the pool takes those that are within a bound. When it gets crowded, the k best
stay and the bound tightens. So nearly all of a long row fails one comparison, and costs nothing more.
"""

from collections import namedtuple

from numba import cuda, int32, uint8, uint64

from entries import EMPTY

# The most entries that a thread offers in a round.
ITEMS = 8
# The items that start a load.
QUADS = tuple(range(0, ITEMS, 4))
DIGIT_BITS = 8
DIGITS = 1 << DIGIT_BITS

Pool = namedtuple("Pool", "k entries size counts verdict")


def empty_pool(k):
    """The launch's shared memory must hold 2 * k entries and a round's."""
    counts, size = cuda.shared.array(DIGITS, int32), cuda.shared.array(1, int32)
    for digit in shared_out(DIGITS):
        counts[digit] = 0
    if cuda.threadIdx.x == 0:
        size[0] = 0
    cuda.syncthreads()
    return Pool(k, cuda.shared.array(0, uint64), size, counts, cuda.shared.array(3, int32))


def shared_out(count):
    """This thread's share of `range(count)`."""
    return range(cuda.threadIdx.x, count, cuda.blockDim.x)


def size_of(pool):
    """The `min` changes nothing, but tells the compiler that the slots below it exist."""
    return min(pool.size[0], len(pool.entries))


def round_size():
    return ITEMS * cuda.blockDim.x


def offer(pool, entry, bound):
    """Returns whether the entry has left too little room for another round."""
    if entry > bound:
        return False
    slot = cuda.atomic.add(pool.size, 0, 1)
    pool.entries[slot] = entry
    return slot >= len(pool.entries) - round_size()


def end_round(pool, bound, crowded, is_last):
    """Returns the next round's bound. After the last round, at most k entries are left."""
    if cuda.syncthreads_or(crowded) or (is_last and size_of(pool) > pool.k):
        size = size_of(pool)
        bound = min(bound, dividing_bound(pool, size))
        # The survivors move to the front, over entries that have been read.
        for start in range(0, size, cuda.blockDim.x):
            slot = start + cuda.threadIdx.x
            entry = pool.entries[slot] if slot < size else EMPTY
            cuda.syncthreads()
            offer(pool, entry, bound)
        cuda.syncthreads()
    return bound


def dividing_bound(pool, size):
    """A bound that just k entries are within, found a digit at a time from the top. It also empties the pool."""
    # So many entries share the digits found so far, and so many of them are wanted. No two entries are equal.
    prefix, shift, sharing, wanted = uint64(0), uint8(64), int32(size), int32(pool.k)
    while sharing > wanted:
        shift = uint8(shift - DIGIT_BITS)
        for slot in shared_out(size):
            head = pool.entries[slot] >> shift
            if head >> DIGIT_BITS == prefix:
                cuda.atomic.add(pool.counts, head & (DIGITS - 1), 1)
        cuda.syncthreads()
        if cuda.threadIdx.x < cuda.warpsize:
            choose_digit(pool, wanted)
        cuda.syncthreads()
        digit, wanted, sharing = pool.verdict
        prefix = prefix << DIGIT_BITS | uint64(digit)
    return prefix << shift | EMPTY >> (64 - shift)


def choose_digit(pool, wanted):
    """One warp finds the digit of the `wanted`th entry, its rank among those with that digit, and their number."""
    counts = cuda.local.array(DIGITS // 32, int32)
    first = cuda.laneid * len(counts)
    for i in range(len(counts)):
        counts[i] = pool.counts[first + i]
        pool.counts[first + i] = 0
    mine = int32(counts.sum())
    before = cuda.warp.inclusive_scan(mine, dtype=int32) - mine
    if before < wanted <= before + mine:
        digit, rank, sharing = 0, 0, 0
        for i in range(len(counts)):
            if before < wanted:
                digit, rank, sharing = first + i, wanted - before, counts[i]
            before += counts[i]
        pool.verdict[0], pool.verdict[1], pool.verdict[2] = digit, rank, sharing
        pool.size[0] = 0
