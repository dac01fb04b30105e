"""Reads of unwritten memory or unassigned variables, in a block of 64 threads.

`mended` cures each, and its line says `bug`.
"""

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


def assigned_in_one_branch(mended, out, flags):
    t = cuda.threadIdx.x
    if t < 63 or mended:
        gain = 2
    if t < 10:
        out[t] = gain
    out[t] += gain  # bug


def loop_that_never_ran(mended, out, flags):
    t = cuda.threadIdx.x
    for last in range(t + mended):
        pass
    out[t] = last  # bug


def sum_with_no_start(mended, out, flags):
    if mended:
        total = 0
    for k in range(3):
        total += k  # bug
    out[cuda.threadIdx.x] = total


def deleted_and_read_by_a_closure(mended, out, flags):
    def first():
        return row[0]  # bug

    row = flags[1:]
    if not mended:
        del row
    out[cuda.threadIdx.x] = first()
