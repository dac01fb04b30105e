"""Selects the best k of each row. A block keeps a list for its part of a row, and the lists are merged at the end."""

import math

from numba import cuda, uint16, uint32, uint64

from entries import entry_of, id_of, score_of
from pool import ITEMS, empty_pool, end_round, offer, round_size, shared_out, size_of

# Every entry is within this bound, and EMPTY is not.
OPEN = uint64(2**64 - 2)
# The items that start a load.
QUADS = tuple(range(0, ITEMS, 4))


@cuda.jit(launch_bounds=(256, 6))
def keep_best(x, formula, first_id, nan_wins, lists, bounds):
    """Updates this block's list with its share of a row, whose ids must be above all that the list has seen."""
    row, part = cuda.blockIdx.x, cuda.blockIdx.y
    best, bound = lists[row, part], min(bounds[row, part], OPEN)
    pool = empty_pool(len(best))
    for i in shared_out(len(best)):
        offer(pool, best[i], bound)
    cuda.syncthreads()

    columns, step = x.shape[1], cuda.gridDim.y * round_size()
    for start in range(part * round_size(), columns, step):
        scores = ()
        for i in QUADS:
            scores += four_scores(x, formula, row, start + place(i))
        promising = 0
        for i, score in enumerate(scores):
            # An equal score loses by its id. Where either side is NaN, the entries decide.
            promising |= (not score >= score_of(bound)) << i
        crowded = False
        for _ in range(cuda.popc(uint32(promising))):
            i = (cuda.ffs(uint32(promising)) - 1) % ITEMS
            promising = uint32(promising & (promising - 1))
            if start + place(i) < columns:
                crowded |= offer(pool, entry_of(scores[i], first_id + start + place(i), nan_wins), bound)
        bound = end_round(pool, bound, crowded, start + step >= columns)

    for i in shared_out(min(size_of(pool), len(best))):
        best[i] = pool.entries[i]
    if cuda.threadIdx.x == 0:
        bounds[row, part] = bound


def place(i):
    """Where this thread's item is in a round. Four are adjacent, so that one load brings them."""
    return 4 * ((i >> 2) * cuda.blockDim.x + cuda.threadIdx.x) + (i & 3)


def four_scores(x, formula, row, column):
    """A score is `scale * x` plus the terms of its row and its column, if there are any, but no less than `floor`."""
    scale, row_terms, column_terms, floor = formula
    row_term = row_terms[row] if row < len(row_terms) else 0.0
    elements, terms = cuda.vector.load(x[row, column:], 4), cuda.vector.load(column_terms[column:], 4)

    def score(i):
        value = scale * elements[i] + (row_term + terms[i])
        # Unlike `max`, this keeps a NaN.
        return floor if value < floor else value

    return score(0), score(1), score(2), score(3)


@cuda.jit(launch_bounds=(256, 6))
def merge_lists(lists, sign, values, ids):
    row, k = cuda.blockIdx.x, ids.shape[1]
    candidates = lists[row]
    pool, bound = empty_pool(k), OPEN
    for start in range(0, len(candidates), round_size()):
        crowded = False
        for i in shared_out(min(round_size(), len(candidates) - start)):
            crowded |= offer(pool, candidates[start + i], bound)
        bound = end_round(pool, bound, crowded, start + round_size() >= len(candidates))

    sort(pool.entries, size_of(pool))
    for i in shared_out(k):
        if i < size_of(pool):
            values[row, i] = sign * score_of(pool.entries[i]) + 0.0
            ids[row, i] = id_of(pool.entries[i])
        else:
            values[row, i] = sign * math.inf
            ids[row, i] = -1


def sort(entries, size):
    """A bitonic sort whose every exchange puts the lower entry first, so that the size need be no power of two."""
    levels = 32 - cuda.clz(uint32(max(size, 1) - 1))
    for level in range(levels):
        for step in range(level + 1):
            gap = uint16(1 << (level - step))
            # Two sorted runs meet back to front, and then each half is put in order.
            flip = 2 * gap - 1 if step == 0 else gap
            for pair in shared_out(uint16(1 << (levels - 1))):
                low = 2 * pair - (pair & (gap - 1))
                high = low ^ flip
                if low < size and high < size and entries[high] < entries[low]:
                    entries[low], entries[high] = entries[high], entries[low]
            cuda.syncthreads()
