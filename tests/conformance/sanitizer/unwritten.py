"""Reads of unwritten memory, in a block of 64 threads. `mended` cures each, and its line says `bug`."""

from numba import cuda, int32, uint8


def halo_left_out(mended, out, flags):
    tile, t = cuda.shared.array((2, 33), int32), cuda.threadIdx.x
    row, column = divmod(t, 32)
    tile[row, column] = t
    if mended and column == 0:
        tile[row, 32] = 0
    cuda.syncthreads()
    out[t] = tile[row, column + 1]  # bug


def counts_not_zeroed(mended, out, flags):
    counts, t = cuda.shared.array(8, int32), cuda.threadIdx.x
    if mended and t < 8:
        counts[t] = 0
    cuda.syncthreads()
    cuda.atomic.add(counts, 7 - t % 8, 1)  # bug
    cuda.syncthreads()
    out[t] = counts[t % 8]


def half_a_word(mended, out, flags):
    words = cuda.shared.array(0, int32)
    t = cuda.threadIdx.x
    cuda.shared.array(0, uint8)[4 * t : 4 * t + (4 if mended else 2)] = 1
    out[t] = words[t]  # bug


def local_sums_not_zeroed(mended, out, flags):
    sums = cuda.local.array((2, 3), int32)
    sums[0, :] = 0
    if mended:
        sums[1, :] = 0
    sums[1, 2] += 7  # bug
    out[cuda.threadIdx.x] = sums[1, 2]


def local_of_an_earlier_turn(mended, out, flags):
    for turn in range(2):
        kept = cuda.local.array(1, int32)
        if turn == 0 or mended:
            kept[0] = 5
        out[cuda.threadIdx.x] += kept[0]  # bug
