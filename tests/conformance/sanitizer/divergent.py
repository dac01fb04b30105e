"""Synchronisation points that some of 64 threads miss. `mended` cures each, and its lines say `bug`."""

from numba import cuda

ALL = 0xFFFFFFFF


def barrier_in_a_branch(mended, out, flags):
    t = cuda.threadIdx.x
    if t < 40 or mended:
        cuda.syncthreads()  # bug
    out[t] = t  # bug


def barrier_in_each_branch(mended, out, flags):
    if cuda.threadIdx.x < 32 or mended:
        cuda.syncthreads()  # bug
    else:
        cuda.syncthreads()  # bug


def barrier_in_an_uneven_loop(mended, out, flags):
    t, total = cuda.threadIdx.x, 0
    for i in range(t, 128 if mended else 100, 64):
        total += cuda.syncthreads_count(i % 3 == 0)  # bug
    out[t] = total  # bug


def grid_barrier_in_a_branch(mended, out, flags):
    i = cuda.grid(1)
    if i < 32 or mended:
        cuda.cg.this_grid().sync()  # bug
    out[i] = i  # bug


def barriers_of_two_kinds(mended, out, flags):
    if cuda.threadIdx.x < 32 or mended:
        cuda.syncthreads()  # bug
    cuda.cg.this_grid().sync()  # bug


def shuffle_in_a_branch(mended, out, flags):
    value = t = cuda.threadIdx.x
    if t % 32 < 16:
        value = cuda.shfl_xor_sync(0xFFFF if mended else ALL, value, 1)  # bug
    out[t] = value  # bug


def lane_outside_its_mask(mended, out, flags):
    if cuda.laneid < 16 or not mended:
        cuda.syncwarp(0xFFFF)  # bug


def masked_lane_at_a_barrier(mended, out, flags):
    if cuda.laneid < 8:
        cuda.syncwarp(0xFF if mended else ALL)  # bug
    cuda.syncthreads()  # bug


def masks_disagree(mended, out, flags):
    t = cuda.threadIdx.x
    out[t] = cuda.ballot_sync(ALL if mended or t % 2 else 0x7FFFFFFF, t % 3 == 0)  # bug


def vote_meets_shuffle(mended, out, flags):
    t = cuda.threadIdx.x
    if t % 2 == 0 or mended:
        out[t] = cuda.ballot_sync(ALL, t < 9)  # bug
    else:
        out[t] = cuda.shfl_sync(ALL, t, 1)  # bug


def shuffle_from_a_returned_lane(mended, out, flags):
    total = t = cuda.threadIdx.x
    if t >= 20:
        return
    for distance in (16, 8, 4, 2, 1):
        other = cuda.shfl_down_sync(ALL, total, distance)  # bug
        if t + distance < 20 or not mended:
            total += other
    if t == 0:
        out[0] = total  # bug


def returned_lane_wins_a_comparison(mended, out, flags):
    best = t = cuda.threadIdx.x
    if t >= (32 if mended else 20):
        return
    if cuda.shfl_down_sync(ALL, t, 16) > best:  # bug
        best = -1
    out[t] = best  # bug
