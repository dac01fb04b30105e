"""A radix sort after Adinets and Merrill's Onesweep: one pass to count, then one for each byte.

In a pass, each block sorts a tile by that byte in shared memory. It posts on a board how many of each
digit the tile has, and learns from the posts of earlier tiles where its own belong.
"""

from keys import encode
from numba import cuda, int64, uint32, uint64
from tiles import take_ticket, tile_of

DIGITS = 256
# A block has a thread for each digit, and a tile has this much for each thread.
WARPS = DIGITS // 32
THREAD_BYTES = 128

# A post is a number under a stamp. Stamps rise from pass to pass, so the board is cleared only once.
STAMP = 56
NUMBER = (1 << STAMP) - 1


def digit_of(key, code, place):
    return uint32(encode(key, code) >> 8 * (place % 8)) % DIGITS


@cuda.jit(launch_bounds=DIGITS)
def count_digits(keys, code, starts):
    """Adds up, for each place and digit, how many keys have a lower digit there."""
    counts, digit = cuda.shared.array((keys.itemsize, DIGITS), uint32), cuda.threadIdx.x
    counts[:, digit] = 0
    cuda.syncthreads()
    for i in range(cuda.grid(1), len(keys), cuda.gridsize(1)):
        key = keys[i]
        for place in range(keys.itemsize):
            cuda.atomic.add(counts, (place, digit_of(key, code, place)), 1)
    cuda.syncthreads()
    for place in range(len(starts)):
        lower, _ = cuda.block.exclusive_scan(counts[place, digit], 0, dtype=uint32)
        cuda.atomic.add(starts, (place, digit), lower)


def lanes_with(digit):
    """`match_any_sync` gives the same, but is slow where the digits differ."""
    lanes = uint32(0xFFFFFFFF)
    for bit in range(8):
        is_set = digit & 1 << bit != 0
        votes = cuda.ballot_sync(0xFFFFFFFF, is_set)
        lanes = uint32(lanes & (votes if is_set else ~votes))
    return lanes


def take_slot(slots, digit):
    """Hands the lanes of a warp the next slots for their digits, in order."""
    peers = lanes_with(digit)
    slot = uint32(slots[digit] + cuda.popc(uint32(peers & cuda.lanemask_lt())))
    cuda.syncwarp()
    if peers >> cuda.laneid == 1:
        slots[digit] = slot + 1
    cuda.syncwarp()
    return slot


def look_back(posts, tile, counted):
    """Where a tile's keys with one digit start: the nearest end that is posted, plus the counts since."""
    start = 0
    for earlier in range(tile - 1, -1, -1):
        while (post := cuda.atomic.load(posts, earlier)) >> STAMP < counted:
            pass
        start += post & NUMBER
        if post >> STAMP > counted:
            break
    return start


@cuda.jit(launch_bounds=DIGITS)
def move_keys(keys, code, place, notes):
    move_pairs(keys, (None, None), code, place, notes)


@cuda.jit(launch_bounds=DIGITS)
def move_pairs(keys, values, code, place, notes):
    (keys, keys_out), (values, values_out), (starts, tickets, board) = keys, values, notes
    t, lane, warp = cuda.threadIdx.x, cuda.threadIdx.x % 32, cuda.threadIdx.x // 32
    has_values = values is not None
    share = 32 * (THREAD_BYTES // (keys.itemsize + (values.itemsize if has_values else 0)))
    sorted_keys = cuda.shared.array(WARPS * share, keys.dtype)
    sorted_values = cuda.shared.array(WARPS * share, values.dtype) if has_values else None
    slots = cuda.shared.array((WARPS, DIGITS), uint32)
    shifts = cuda.shared.array(DIGITS, int64)

    # Each warp counts the digits in its share of the tile.
    slots[:, t] = 0
    tile = take_ticket(tickets)
    keys = tile_of(keys, tile, WARPS * share)
    values = tile_of(values, tile, WARPS * share) if has_values else None
    size = min(len(keys), len(values)) if has_values else len(keys)
    first, end, last = warp * share, min((warp + 1) * share, size), size - 1
    if size == 0:
        return
    for i in range(first + lane, end, 32):
        cuda.atomic.add(slots, (warp, digit_of(keys[i], code, place)), 1)
    cuda.syncthreads()

    # Thread `t` posts the count of digit `t`, and shares the slots for it out among the warps.
    count = uint32(slots[:, t].sum())
    counted, ended = 2 * place + 1, 2 * place + 2
    if tile > 0:
        cuda.atomic.store(board, (tile, t), counted << STAMP | count)
    first_slot, _ = cuda.block.exclusive_scan(count, 0, dtype=uint32)
    slot = first_slot
    for other in range(WARPS):
        slots[other, t], slot = slot, uint32(slot + slots[other, t])
    cuda.syncthreads()

    # Lanes past the end vote too, with a copy of the last key. Values are loaded an iteration early.
    upcoming = values[uint32(min(first + lane, last))] if has_values else None
    for row in range(first, end, 32):
        key = keys[min(row + lane, last)]
        value, upcoming = upcoming, values[min(row + 32 + lane, last)] if has_values else None
        slot = min(take_slot(slots[warp], digit_of(key, code, place)), last)
        if row + lane <= last:
            sorted_keys[slot] = key
            if has_values:
                sorted_values[slot] = value

    start = look_back(board[:, t], tile, counted) if tile > 0 else starts[t]
    cuda.atomic.store(board, (tile, t), ended << STAMP | start + count)
    shifts[t] = start - first_slot
    cuda.syncthreads()

    for slot in range(t, size, DIGITS):
        key = sorted_keys[slot]
        at = uint64(shifts[digit_of(key, code, place)] + slot)
        keys_out[at] = key
        if has_values:
            values_out[at] = sorted_values[slot]
