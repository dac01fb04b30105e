"""Races on shared memory, in a block of 64 threads. `mended` cures each, and its lines say `bug`."""

from numba import cuda, int32, int64

ALL = 0xFFFFFFFF


def read_too_early(mended, out, flags):
    cells, t = cuda.shared.array(64, int32), cuda.threadIdx.x
    cells[t] = t  # bug
    if mended:
        cuda.syncthreads()
    out[t] = cells[63 - t]  # bug


def tile_refilled_too_early(mended, out, flags):
    tile, t = cuda.shared.array(64, int32), cuda.threadIdx.x
    for iteration in range(len(flags)):
        tile[t] = t + iteration  # bug
        cuda.syncthreads()
        out[t] += tile[63 - t]  # bug
        if mended:
            cuda.syncthreads()


def two_writers(mended, out, flags):
    halves, t = cuda.shared.array(32, int32), cuda.threadIdx.x
    if t < 32 or not mended:
        halves[t % 32] = t  # bug
    cuda.syncthreads()
    out[t] = halves[t // 2]


def lost_update(mended, out, flags):
    counts, t = cuda.shared.array(64, int32), cuda.threadIdx.x
    counts[t] = 0
    cuda.syncthreads()
    if mended:
        cuda.atomic.add(counts, t % 5, 1)
    else:
        counts[t % 5] += 1  # bug
    cuda.syncthreads()
    out[t] = counts[t]


def scan_in_place(mended, out, flags):
    sums, t = cuda.shared.array(64, int32), cuda.threadIdx.x
    sums[t] = t
    for step in range(6):
        cuda.syncthreads()
        earlier = sums[t - (1 << step)] if t >= 1 << step else 0  # bug
        if mended:
            cuda.syncthreads()
        sums[t] += earlier  # bug
    out[t] = sums[t]


def scan_from_a_register(mended, out, flags):
    sums, t = cuda.shared.array(64, int32), cuda.threadIdx.x
    total = t
    for step in range(6):
        sums[t] = total  # bug
        cuda.syncthreads()
        total += sums[t - (1 << step)] if t >= 1 << step else 0  # bug
        if mended:
            cuda.syncthreads()
    out[t] = total


def warp_in_step(mended, out, flags):
    sums, t = cuda.shared.array(64, int32), cuda.threadIdx.x
    sums[t] = t
    cuda.syncthreads()
    if t < 32:
        for distance in (32, 16, 8, 4, 2, 1):
            if t < distance:
                sums[t] += sums[t + distance]  # bug
            if mended:
                cuda.syncwarp()
    if t == 0:
        out[0] = sums[0]


def syncwarp_between_warps(mended, out, flags):
    cells, t = cuda.shared.array(64, int32), cuda.threadIdx.x
    cells[t] = t  # bug
    cuda.syncwarp()
    out[t] = cells[t ^ (1 if mended else 32)]  # bug


def syncwarp_of_half(mended, out, flags):
    cells, t = cuda.shared.array(64, int32), cuda.threadIdx.x
    cells[t] = t  # bug
    cuda.syncwarp(0xFFFF << (t & 16))
    out[t] = cells[t ^ (8 if mended else 16)]  # bug


def shuffle_as_barrier(mended, out, flags):
    cells, t = cuda.shared.array(64, int32), cuda.threadIdx.x
    cells[t] = t  # bug
    other = cuda.shfl_xor_sync(ALL, t, 1)
    if mended:
        cuda.syncwarp()
    out[t] = cells[other]  # bug


def fence_as_barrier(mended, out, flags):
    cells, t = cuda.shared.array(64, int32), cuda.threadIdx.x
    cells[t] = t  # bug
    cuda.threadfence_block()
    if mended:
        cuda.syncthreads()
    out[t] = cells[t ^ 32]  # bug


def total_read_too_early(mended, out, flags):
    total, t = cuda.shared.array(1, int32), cuda.threadIdx.x
    if t == 0:
        total[0] = 0
    cuda.syncthreads()
    cuda.atomic.add(total, 0, t)  # bug
    if mended:
        cuda.syncthreads()
    if t == 63:
        out[0] = total[0]  # bug


def zeroed_too_late(mended, out, flags):
    counts, t = cuda.shared.array(64, int32), cuda.threadIdx.x
    counts[t] = 0  # bug
    if mended:
        cuda.syncthreads()
    cuda.atomic.add(counts, 63 - t, t)  # bug
    cuda.syncthreads()
    out[t] = counts[t]


def transposed_view(mended, out, flags):
    tile, t = cuda.shared.array((8, 9), int32), cuda.threadIdx.x
    column = tile[:, t % 8]
    column[t // 8] = t  # bug
    if mended:
        cuda.syncthreads()
    out[t] = tile.T[t // 8, t % 8]  # bug


def dynamic_parts_overlap(mended, out, flags):
    narrow = cuda.shared.array(0, int32)
    wide = cuda.shared.array(0, int64)[32 if mended else 31 :]
    t = cuda.threadIdx.x
    wide[t] = -t  # bug
    narrow[t] = t  # bug
    cuda.syncthreads()
    out[t] = narrow[t] + 2 * wide[t]


def mirrored(value, mended):
    cells, t = cuda.shared.array(64, int32), cuda.threadIdx.x
    cells[t] = value  # bug
    cuda.syncthreads()
    value = cells[63 - t]  # bug
    if mended:
        cuda.syncthreads()
    return value


def helper_called_twice(mended, out, flags):
    t = cuda.threadIdx.x
    out[t] = mirrored(mirrored(t, mended), mended)


def sum_in_the_library(mended, out, flags):
    cells, t = cuda.shared.array(64, int32), cuda.threadIdx.x
    cells[t] = t  # bug
    if mended:
        cuda.syncthreads()
    if t == 5:
        out[0] = cells.sum()  # bug
