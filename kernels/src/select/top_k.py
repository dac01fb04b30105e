"""Selects the best k of each row. A block keeps a list for its part of a row, and the lists are merged at the end."""

from numba import cuda, float32, uint16, uint32, uint64

from entries import EMPTY, entry_of, id_of, score_of
from pool import ITEMS, QUADS, empty_pool, end_round, offer, round_size, shared_out, size_of

# Every entry is within this bound, and EMPTY is not.
OPEN = uint64(2**64 - 2)


@cuda.jit(launch_bounds=(256, 6))
def keep_best(x, largest, lists):
    """Fills this block's list from its part of a row. The lowest scores are kept, so the largest are negated."""
    row, part = cuda.blockIdx.x, cuda.blockIdx.y
    best, sign = lists[row, part], float32(-1 if largest else 1)
    pool, bound = empty_pool(len(best)), OPEN
    columns, step = x.shape[1], cuda.gridDim.y * round_size()
    for start in range(part * round_size(), columns, step):
        scores = ()
        for i in QUADS:
            for item in cuda.vector.load(x[row, start + place(i) :], 4):
                scores += (sign * item,)
        promising = 0
        for i, score in enumerate(scores):
            # An equal score loses by its id. Where either side is NaN, the entries decide.
            promising |= (not score >= score_of(bound)) << i
        crowded = False
        for _ in range(cuda.popc(uint32(promising))):
            i = (cuda.ffs(uint32(promising)) - 1) % ITEMS
            promising = uint32(promising & (promising - 1))
            if start + place(i) < columns:
                crowded |= offer(pool, entry_of(scores[i], start + place(i), largest), bound)
        bound = end_round(pool, bound, crowded, start + step >= columns)

    for i in shared_out(len(best)):
        best[i] = pool.entries[i] if i < size_of(pool) else EMPTY


def place(i):
    """Where this thread's item is in a round. Four are adjacent, so that one load brings them."""
    return 4 * ((i >> 2) * cuda.blockDim.x + cuda.threadIdx.x) + (i & 3)


@cuda.jit(launch_bounds=(256, 6))
def merge_lists(x, lists, values, ids):
    row, k = cuda.blockIdx.x, ids.shape[1]
    candidates = lists[row]
    pool, bound = empty_pool(k), OPEN
    for start in range(0, len(candidates), round_size()):
        crowded = False
        for i in shared_out(min(round_size(), len(candidates) - start)):
            crowded |= offer(pool, candidates[start + i], bound)
        bound = end_round(pool, bound, crowded, start + round_size() >= len(candidates))

    sort(pool.entries, size_of(pool))
    for i in shared_out(min(k, size_of(pool))):
        # An entry has lost the sign of a zero and the bits of a NaN.
        ids[row, i] = column = id_of(pool.entries[i])
        values[row, i] = x[row, column]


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
