"""A prefix sum that reads and writes each element once.

Each block scans a tile and posts its sum on a board. There it finds the sum of all earlier tiles, in
few terms: the board is a tree with 32 children to a node, the last of which posts the node's sum.
So no block waits for a chain of others, and floats are added in the same order in every run.
"""

import numpy as np
from numba import cuda, uint32, uint64
from tiles import take_ticket, tile_of

THREADS = 256
BYTES = np.dtype(T).itemsize
ROW = 128 // BYTES
TILE = THREADS * ROW
# As many as shared memory allows. Fewer would leave too few loads in flight.
RESIDENT_BLOCKS = 6

# An entry of the board has a word for each 32 bits, with a flag of its own. So it needs no fence.
WORDS = BYTES // 4
POSTED = 1 << 32
Bits = uint32 if WORDS == 1 else uint64


def post(entry, value):
    for k in range(WORDS):
        cuda.atomic.store(entry, k, POSTED | uint32(value.view(Bits) >> 32 * k))


def wait_for(entry):
    bits = uint64(0)
    for k in range(WORDS):
        while (word := cuda.atomic.load(entry, k)) < POSTED:
            pass
        bits |= uint64(word - POSTED) << 32 * k
    return Bits(bits).view(T)


def sum_of_earlier_tiles(board, tile, total):
    lane, warp = cuda.laneid, cuda.threadIdx.x // 32

    def entry(level, node):
        """The levels start at 0, 1/2, 3/4 and so on of the board."""
        return board[len(board) - (len(board) >> level) + node]

    def earlier_sibling(level):
        family, rank = divmod(tile >> 5 * level, 32)
        return wait_for(entry(level, 32 * family + lane)) if lane < rank else T(0)

    # The last warp posts. Each of the others reads one level, which is enough for 32**7 tiles.
    if warp == THREADS // 32 - 1:
        for level in range(warp):
            node = tile >> 5 * level
            if lane == 0:
                post(entry(level, node), total)
            if node % 32 < 31:
                break
            total = T(cuda.warp.sum(earlier_sibling(level), dtype=T) + total)
    return cuda.block.sum(earlier_sibling(warp), dtype=T)


@cuda.jit(launch_bounds=(THREADS, RESIDENT_BLOCKS))
def scan_tiles(x, out, is_inclusive, tickets, board):
    # Each thread adds up a row. The spare column puts the rows in different banks.
    rows = cuda.shared.array((THREADS, ROW + 1), T)
    tile, t = take_ticket(tickets), cuda.threadIdx.x
    x, out = tile_of(x, tile, TILE), tile_of(out, tile, TILE)
    for i in range(t, len(x), THREADS):
        rows[i // ROW, i % ROW] = x[i]
    for i in range(len(x) + t, TILE, THREADS):
        rows[i // ROW, i % ROW] = 0
    cuda.syncthreads()

    row = rows[t, :ROW]
    before, total = cuda.block.exclusive_scan(row.sum(), 0, dtype=T)
    start = sum_of_earlier_tiles(board, tile, total)
    for k in range(ROW):
        after = T(before + row[k])
        row[k], before = start + (after if is_inclusive else before), after
    cuda.syncthreads()

    for i in range(t, len(out), THREADS):
        out[i] = rows[i // ROW, i % ROW]
