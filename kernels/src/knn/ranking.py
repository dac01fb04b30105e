"""Keeps sorted lists of each query's k best by their true scores.

An entry is a key, which orders as its float64 score does, and an id. A list is an array of each.
"""

import math

from numba import cuda, float32, float64, int32, uint32, uint64

from distances import inner_product, squared_distance

# As in ranking.rs.
MOST_THREADS = 256
WORD = 64

SIGN = uint64(2**63)
# The key of a place that no vector has filled. NaNs come just before it.
EMPTY = uint64(2**64 - 1)
NOTHING = EMPTY, uint32(2**32 - 1)


def key_of(score):
    # Adding zero makes the two zeros one.
    bits = (score + 0.0).view(uint64)
    return uint64(EMPTY - 1 if math.isnan(score) else bits ^ (EMPTY if bits & SIGN else SIGN))


def score_of(key):
    return uint64(key ^ (SIGN if key & SIGN else EMPTY)).view(float64)


def entry_at(entries, i):
    return entries[0][i], entries[1][i]


def put(entries, i, entry):
    entries[0][i], entries[1][i] = entry


def leading(count, holds):
    """How many of `range(count)` the test holds for, given that those come first."""
    low, high = int32(0), int32(count)
    while low < high:
        middle = int32((low + high) >> 1)
        low, high = (int32(middle + 1), high) if holds(middle) else (low, middle)
    return low


def insert(best, entry):
    """Each thread of the block brings an entry, or NOTHING. Returns whether any got into the list."""
    thread, threads, k = cuda.threadIdx.x, cuda.blockDim.x, len(best[0])
    wins = entry < entry_at(best, k - 1)
    if not cuda.syncthreads_or(wins):
        return False
    winners = cuda.shared.array(MOST_THREADS, uint64), cuda.shared.array(MOST_THREADS, uint32)
    slot, count = cuda.block.exclusive_scan(wins, 0, dtype=int32)
    if wins:
        put(winners, slot, entry)
    cuda.syncthreads()

    # For each winner in order, how many old entries beat it.
    places = cuda.shared.array(MOST_THREADS, int32)
    if wins:
        rank, place = int32(0), leading(k, lambda i: entry_at(best, i) < entry)
        for other in range(min(count, MOST_THREADS)):
            rank = int32(rank + (entry_at(winners, other) < entry))
        places[rank] = place
        slot = int32(place + rank)
    cuda.syncthreads()

    # Old entries move back to make room, the last first.
    for end in range(k, places[0], -threads):
        at = end - 1 - thread
        old = entry_at(best, max(at, 0))
        cuda.syncthreads()
        if at >= places[0] and (to := at + leading(count, lambda i: places[i] <= at)) < k:
            put(best, to, old)
    if wins and slot < k:
        put(best, slot, entry)
    cuda.syncthreads()
    return True


@cuda.jit(launch_bounds=(MOST_THREADS, 4))
def rank_candidates(queries, vectors, is_l2, first_id, marks, keys, ids, cutoffs):
    """A block takes a part of a row's marks. It works through them in batches, with a candidate for each thread."""
    row, part, thread, threads = cuda.blockIdx.x, cuda.blockIdx.y, cuda.threadIdx.x, cuda.blockDim.x
    best = keys[row, part], ids[row, part]
    batch, size = cuda.shared.array(MOST_THREADS, uint32), cuda.shared.array(1, int32)
    # This thread's next word of marks, and what is left of the last.
    upcoming, first, pending = uint32(part * threads + thread), uint32(0), uint64(0)
    more = True
    while more:
        if thread == 0:
            size[0] = 0
        cuda.syncthreads()
        while pending or upcoming < marks.shape[1]:
            if not pending:
                first, pending = uint32(WORD * upcoming), marks[row, upcoming]
                upcoming = uint32(upcoming + cuda.gridDim.y * threads)
            elif (slot := cuda.atomic.add(size, 0, 1)) < threads:
                batch[slot] = first + cuda.ffs(pending) - 1
                pending &= pending - 1
            else:
                break
        more = cuda.syncthreads_or(pending != 0) != 0

        entry = NOTHING
        if thread < size[0] and (column := batch[thread]) < len(vectors):
            q, b = queries[row], vectors[column]
            entry = key_of(squared_distance(q, b) if is_l2 else -inner_product(q, b)), uint32(first_id + column)
        insert(best, entry)

    if thread == 0 and not math.isnan(last := score_of(best[0][-1])):
        cuda.atomic.min(cutoffs, row, float32(last))


@cuda.jit(launch_bounds=MOST_THREADS)
def merge_parts(part_keys, part_ids, keys, ids):
    """Takes the first entry of every part, then the second, until a whole round of the parts brings nothing."""
    row, (_, parts, k) = cuda.blockIdx.x, part_keys.shape
    losers = 0
    for start in range(0, parts * k, cuda.blockDim.x):
        rank, part = divmod(start + cuda.threadIdx.x, max(parts, 1))
        entry = (part_keys[row, part, rank], part_ids[row, part, rank]) if rank < k else NOTHING
        losers = 0 if insert((keys[row], ids[row]), entry) else losers + cuda.blockDim.x
        if losers >= parts:
            break


def write_neighbours(keys, ids, sign, distances, ids_out):
    row, i = divmod(cuda.grid(1), keys.shape[1])
    if row < len(keys):
        is_filled = keys[row, i] != EMPTY
        distances[row, i] = float32(sign * score_of(keys[row, i])) + 0.0 if is_filled else sign * math.inf
        ids_out[row, i] = ids[row, i] if is_filled else -1
