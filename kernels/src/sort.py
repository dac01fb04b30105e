"""A radix sort after Adinets and Merrill's Onesweep: one pass to count, then one for each byte.

In a pass, each block sorts a tile by that byte in shared memory. It posts how many of each digit the
tile has, and learns from the posts of earlier tiles where its own belong.
"""

import numpy as np
from keys import encode
from numba import cuda, int64, uint32, uint64
from tiles import take_ticket, tile_of

DIGITS = 256
PASSES = np.dtype(K).itemsize
THREADS = 256
WARPS = THREADS // 32
THREAD_BYTES = 128
ALL = 0xFFFFFFFF

# A post is a number under a stamp. Stamps rise from pass to pass, so the board is cleared only once.
STAMP = 56
NUMBER = (1 << STAMP) - 1


def digit_of(key, code, place):
    return uint32(encode(key, code) >> 8 * place) & DIGITS - 1


@cuda.jit(launch_bounds=DIGITS)
def count_digits(keys, code, starts):
    """Adds up, for each place and digit, how many keys have a lower digit there."""
    counts, digit = cuda.shared.array((PASSES, DIGITS), uint32), cuda.threadIdx.x
    counts[:, digit] = 0
    cuda.syncthreads()
    for i in range(cuda.grid(1), len(keys), cuda.gridsize(1)):
        key = keys[i]
        for place in range(PASSES):
            cuda.atomic.add(counts, (place, digit_of(key, code, place)), 1)
    cuda.syncthreads()
    for place in range(len(starts)):
        lower, _ = cuda.block.exclusive_scan(counts[place, digit], 0, dtype=uint32)
        cuda.atomic.add(starts, (place, digit), lower)


def lanes_with(digit):
    """`match_any_sync` gives the same, but takes longer the more the digits differ."""
    lanes = uint32(ALL)
    for bit in range(8):
        is_set = digit & 1 << bit != 0
        votes = cuda.ballot_sync(ALL, is_set)
        lanes = uint32(lanes & (votes if is_set else ~votes))
    return lanes


def look_back(posts, tile, counted):
    """Where the tile's keys with one digit start: an end that an earlier tile has posted, plus the counts since."""
    start = 0
    for earlier in range(tile - 1, -1, -1):
        while (post := cuda.atomic.load(posts, earlier)) >> STAMP < counted:
            pass
        start += post & NUMBER
        if post >> STAMP > counted:
            break
    return start


@cuda.jit(launch_bounds=THREADS)
def move_keys(keys, code, place, notes):
    move_pairs(keys, (None, None), code, place, notes)


@cuda.jit(launch_bounds=THREADS)
def move_pairs(keys, values, code, place, notes):
    (keys, keys_out), (values, values_out), (starts, tickets, board) = keys, values, notes
    ITEMS = THREAD_BYTES // (keys.itemsize + (0 if values is None else values.itemsize))
    TILE = THREADS * ITEMS
    t, lane, warp = cuda.threadIdx.x, cuda.threadIdx.x % 32, cuda.threadIdx.x // 32
    place &= PASSES - 1
    # The next place in `staged` for each warp and digit.
    slots = cuda.shared.array((WARPS, DIGITS), uint32)
    staged = cuda.shared.array(TILE, K)
    shifts = cuda.shared.array(DIGITS, int64)
    if t < DIGITS:
        slots[:, t] = 0
    tile = take_ticket(tickets)
    keys = tile_of(keys, tile, TILE)
    size = len(keys)
    if size == 0:
        return
    if values is not None:
        values, staged_values = values[tile * TILE :], cuda.shared.array(TILE, values.dtype)
    first, end = warp * 32 * ITEMS, min((warp + 1) * 32 * ITEMS, size)

    for i in range(first + lane, end, 32):
        cuda.atomic.add(slots, (warp, digit_of(keys[i], code, place)), 1)
    cuda.syncthreads()

    # Thread `t` looks after digit `t`.
    counted, count = 2 * place + 1, uint32(0)
    if t < DIGITS:
        count = uint32(slots[:, t].sum())
        if tile > 0:
            cuda.atomic.store(board, (tile, t), counted << STAMP | count)
    slot, _ = cuda.block.exclusive_scan(count, 0, dtype=uint32)
    if t < DIGITS:
        after = slot
        for other in range(WARPS):
            slots[other, t], after = after, uint32(after + slots[other, t])
    cuda.syncthreads()

    for row in range(first, end, 32):
        key = keys[min(row + lane, size - 1)]
        if values is not None:
            value = values[min(row + lane, size - 1)]
        digit = digit_of(key, code, place)
        peers = lanes_with(digit)
        rank = uint32(slots[warp, digit] + cuda.popc(uint32(peers & cuda.lanemask_lt())))
        cuda.syncwarp()
        if peers >> lane == 1:
            slots[warp, digit] = rank + 1
        if row + lane < size:
            staged[min(rank, TILE - 1)] = key
            if values is not None:
                staged_values[min(rank, TILE - 1)] = value
        cuda.syncwarp()

    if t < DIGITS:
        start = look_back(board[:, t], tile, counted) if tile > 0 else starts[t]
        cuda.atomic.store(board, (tile, t), (counted + 1) << STAMP | start + count)
        shifts[t] = start - slot
    cuda.syncthreads()

    for rank in range(t, size, THREADS):
        key = staged[rank]
        at = uint64(shifts[digit_of(key, code, place)] + rank)
        keys_out[at] = key
        if values is not None:
            values_out[at] = staged_values[rank]
