"""A radix sort after Adinets and Merrill's Onesweep: one pass to count, then one for each byte.

In a pass, each block sorts a tile by that byte in shared memory. It posts on a board how many of each
digit the tile has, and learns from the posts of earlier tiles where its own belong. The values then take
the same way, through the same shared memory.
"""

from keys import encode
from numba import cuda, int32, int64, uint8, uint32, uint64
from tiles import take_ticket, tile_of

DIGITS = 256
# A block has a thread for each digit, and a tile's keys or values take this much for each thread.
WARPS = DIGITS // 32
THREAD_BYTES = 128

# A post is a number under a stamp. Stamps rise from pass to pass, so the board is cleared only once.
STAMP = 56
NUMBER = (1 << STAMP) - 1
# The posts that a thread reads at once.
WINDOW = 2


def decode(key, code):
    """The bits that `encode` makes this key of."""
    Key = key.dtype
    if_negative, rotation, always = Key(code[0]), Key(code[1]), Key(code[2])
    bits = Key(Key(key ^ always) + rotation)
    return Key(bits ^ Key(bits.view(int32 if Key is uint32 else int64) >> 63) & if_negative)


def digit_of(key, place):
    return uint32(key >> 8 * (place % 8)) % DIGITS


@cuda.jit(launch_bounds=DIGITS)
def count_digits(keys, code, starts):
    """Adds up, for each place and digit, how many keys have a lower digit there."""
    counts, digit = cuda.shared.array((keys.itemsize, DIGITS), uint32), cuda.threadIdx.x
    counts[:, digit] = 0
    cuda.syncthreads()
    for i in range(cuda.grid(1), len(keys), cuda.gridsize(1)):
        key = encode(keys[i], code)
        for place in range(keys.itemsize):
            cuda.atomic.add(counts, (place, digit_of(key, place)), 1)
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
    start, earlier, window = 0, int32(tile - 1), cuda.local.array(WINDOW, int64)
    while True:
        for back in range(WINDOW):
            window[back] = cuda.atomic.load(posts, max(earlier - back, 0))
        for post in window:
            if post >> STAMP < counted:
                break
            start, earlier = start + (post & NUMBER), int32(earlier - 1)
            if post >> STAMP > counted:
                return start


@cuda.jit(launch_bounds=(DIGITS, 4))
def move_keys(keys, code, place, notes):
    move_pairs(keys, (None, None), code, place, notes)


@cuda.jit(launch_bounds=(DIGITS, 3))
def move_pairs(keys, values, code, place, notes):
    (keys, keys_out), (values, values_out), (starts, tickets, board) = keys, values, notes
    t, lane, warp = cuda.threadIdx.x, cuda.threadIdx.x % 32, cuda.threadIdx.x // 32
    rows = THREAD_BYTES // (keys.itemsize if values is None else max(keys.itemsize, values.itemsize))
    full = DIGITS * rows
    buffer = cuda.shared.array(DIGITS * THREAD_BYTES, uint8)
    sorted_keys = buffer.view(keys.dtype)
    slots = cuda.shared.array((WARPS, DIGITS), uint32)
    shifts = cuda.shared.array(DIGITS, int64)

    # Each warp holds a share of the tile, and counts its digits. The greatest key pads the last tile.
    slots[:, t] = 0
    tile = take_ticket(tickets)
    keys = tile_of(keys, tile, full)
    size, first = len(keys), warp * 32 * rows + lane
    mine = cuda.local.array(rows, keys.dtype)
    mine[:] = cuda.vector.load(keys[first::32], rows)
    for row in range(rows):
        mine[row] = encode(mine[row], code)
    if size < full:
        for row in range(rows):
            mine[row] = mine[row] if first + 32 * row < size else keys.dtype(-1)
    for key in mine:
        # With `digit_of` here, each digit would be kept in a register until it is needed again.
        cuda.atomic.add(slots, (warp, cuda.libdevice.byte_perm(key, key >> 32, place) & 255), 1)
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

    taken = cuda.local.array(rows, uint32)
    for row in range(rows):
        slot = min(take_slot(slots[warp], digit_of(mine[row], place)), full - 1)
        taken[row], sorted_keys[slot] = slot, mine[row]

    start = look_back(board[:, t], tile, counted) if tile > 0 else starts[t]
    cuda.atomic.store(board, (tile, t), ended << STAMP | start + count)
    shifts[t] = start - first_slot
    cuda.syncthreads()

    digits = slots.reshape(WARPS * DIGITS).view(uint8)
    for slot in range(t, size, DIGITS):
        key = sorted_keys[slot]
        digit = digit_of(key, place)
        keys_out[uint64(shifts[digit] + slot)] = decode(key, code)
        if values is not None:
            digits[slot] = digit
    if values is None:
        return

    values = tile_of(values, tile, full)[first::32]
    sorted_values = buffer.view(values.dtype)[:full].reshape(full, 1)
    cuda.syncthreads()
    for row in range(rows):
        cuda.pipeline.copy(sorted_values[min(taken[row], full - 1)], values[row:])
    cuda.pipeline.commit()
    cuda.pipeline.wait()
    cuda.syncthreads()
    for slot in range(t, size, DIGITS):
        values_out[uint64(shifts[digits[slot]] + slot)] = sorted_values[slot, 0]
