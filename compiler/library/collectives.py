"""Reductions and scans over the threads of a warp or a block that have not returned.

Operands are combined in the order of their threads, so an operator need only be associative.
"""

from intrinsics import as_promoted, from_words, to_words, uint32
from numba import cuda

ALL = 0xFFFFFFFF


def last_of(lanes):
    """The highest lane of a set, or -1."""
    return 31 - cuda.clz(uint32(lanes))


def last_before(lanes, lane):
    return last_of(lanes & ((1 << lane) - 1))


def scan_lanes(value, op, preceding):
    """Sklansky's inclusive scan. `preceding(lane)` is the nearest lower lane that counts, or -1."""
    lane = cuda.laneid
    for step in range(5):
        # Runs of 2**step lanes are scanned. The second of each pair takes in the total of the first.
        source = preceding(lane & -(1 << step))
        takes = source >= lane & -(2 << step)
        earlier = cuda.shfl_sync(ALL, value, source if takes else lane)
        if takes:
            value = op(earlier, value)
    return value


def scan_warp(value, op):
    """The lanes that are present, and the inclusive scan over them."""
    lanes = uint32(cuda.ballot_sync(ALL, True))
    return lanes, scan_lanes(value, op, lambda lane: last_before(lanes, lane))


def scan_warps(lanes, scanned, op):
    """From each warp's own scan: whether a warp precedes this one, the total of those, and that of all."""
    size, lane = cuda.blockDim, cuda.laneid
    thread = (cuda.threadIdx.z * size.y + cuda.threadIdx.y) * size.x + cuda.threadIdx.x
    warp, last_warp = thread >> 5 & 31, (size.x * size.y * size.z - 1) >> 5 & 31
    words = to_words(scanned)
    totals = slots(len(words), words[0].dtype)
    # This barrier also waits for the readers of an earlier call's totals.
    is_whole = cuda.syncthreads_count(True) == 32 * (last_warp + 1)
    if lane == last_of(lanes):
        totals[warp, :] = words

    if is_whole:
        cuda.syncthreads()
        total = from_words(scanned, tuple(totals[min(lane, last_warp)]))
        total = scan_lanes(total, op, lambda start: start - 1 if lane <= last_warp else -1)
        return warp > 0, cuda.shfl_sync(ALL, total, max(warp - 1, 0)), cuda.shfl_sync(ALL, total, last_warp)

    follows, before, started, total = False, scanned, False, scanned
    for other in range(last_warp + 1):
        if other == warp:
            follows, before = started, total
        if cuda.syncthreads_or(other == warp):
            part = from_words(scanned, tuple(totals[other]))
            started, total = True, op(total, part) if started else part
    return follows, before, total


def slots(words, dtype):
    """Room for a value of each warp, which all calls with values of this size share."""
    return cuda.shared.array((words, 32), dtype).T


def converted(value, dtype):
    return value if dtype is None else dtype(value)


def apply(op, dtype, a, b):
    return converted(a + b if op is None else as_promoted(op(a, b)), dtype)


def reduce(value, op, dtype, whole_block):
    def combine(a, b):
        return apply(op, dtype, a, b)

    lanes, scanned = scan_warp(converted(value, dtype), combine)
    if whole_block:
        return scan_warps(lanes, scanned, combine)[2]
    return cuda.shfl_sync(ALL, scanned, last_of(lanes))


def inclusive_scan(value, op, dtype, whole_block):
    def combine(a, b):
        return apply(op, dtype, a, b)

    lanes, scanned = scan_warp(converted(value, dtype), combine)
    if whole_block:
        follows, before, _ = scan_warps(lanes, scanned, combine)
        if follows:
            scanned = combine(before, scanned)
    return scanned


def exclusive_scan(value, initial, op, dtype, whole_block):
    def combine(a, b):
        return apply(op, dtype, a, b)

    lanes, scanned = scan_warp(converted(value, dtype), combine)
    result = initial = converted(initial, dtype)
    if whole_block:
        follows, before, total = scan_warps(lanes, scanned, combine)
        if follows:
            result = combine(result, before)
    else:
        total = cuda.shfl_sync(ALL, scanned, last_of(lanes))
    source = last_before(lanes, cuda.laneid)
    earlier = cuda.shfl_sync(ALL, scanned, source if source >= 0 else cuda.laneid)
    if source >= 0:
        result = combine(result, earlier)
    return result, combine(initial, total)
