"""Operations among the lanes of a warp. A column of `out` holds one thread's results."""

import numpy as np
from numba import cuda, float32, int32, uint32

from support import case, put, scrambled

ALL = 0xFFFFFFFF


def table(rows, dtype=np.int64, threads=32):
    return np.zeros((rows, threads), dtype)


@case(scrambled(64, np.int32), table(7, threads=64))
@cuda.jit
def shuffles(a, out):
    t = cuda.threadIdx.x
    x = a[t]
    by_lane = cuda.shfl_sync(ALL, x, 5), cuda.shfl_sync(ALL, x, x % 32), cuda.shfl_sync(ALL, x, t + 33)
    shifted = cuda.shfl_up_sync(ALL, x, 3), cuda.shfl_down_sync(ALL, x, 7), cuda.shfl_xor_sync(ALL, x, 9)
    put(out[:, t], by_lane + shifted + (cuda.shfl_down_sync(-1, x, t % 4),))


@case(scrambled(32, np.int64), table(3, np.float64))
@cuda.jit
def shuffles_of_each_type(a, out):
    t = cuda.threadIdx.x
    long, single, double = -a[t] << 33 | t, float32(a[t]) / float32(4), a[t] + 2.0**-30
    put(
        out[:, t], (cuda.shfl_xor_sync(ALL, long, 1), cuda.shfl_up_sync(ALL, single, 1), cuda.shfl_sync(ALL, double, 2))
    )


@case(scrambled((8, 8), np.float32), np.zeros(2, np.float32), block=(8, 8))
@cuda.jit
def warp_sums_in_a_square_block(a, sums):
    total, distance = a[cuda.threadIdx.y, cuda.threadIdx.x], 16
    while distance:
        total += cuda.shfl_down_sync(ALL, total, distance)
        distance >>= 1
    if cuda.laneid == 0:
        sums[cuda.threadIdx.y // 4] = total


@case(scrambled(32, np.int32), table(10))
@cuda.jit
def votes(a, out):
    t = cuda.threadIdx.x
    odd, always = a[t] % 2 == 1, a[t] >= 0
    some = cuda.all_sync(ALL, odd), cuda.any_sync(ALL, odd), cuda.eq_sync(ALL, odd), cuda.ballot_sync(ALL, odd)
    every = cuda.all_sync(ALL, always), cuda.any_sync(ALL, not always), cuda.eq_sync(ALL, not always)
    rank = cuda.popc(uint32(cuda.ballot_sync(ALL, odd) & cuda.lanemask_lt()))
    put(out[:, t], some + every + (cuda.ballot_sync(ALL, always), rank, cuda.activemask()))


@case(scrambled(32, np.int64), table(7))
@cuda.jit
def matches(a, out):
    t = cuda.threadIdx.x
    group = a[t] % 3
    peers = cuda.match_any_sync(ALL, int32(group)), cuda.match_any_sync(ALL, group << 40)
    everyone = cuda.match_all_sync(ALL, group) + cuda.match_all_sync(ALL, a[0])
    put(out[:, t], peers + everyone + (cuda.match_any_sync(ALL, float32(t // 8)),))


@case(scrambled(32, np.int32), table(3))
@cuda.jit
def masks_split_a_warp(a, out):
    t = cuda.threadIdx.x
    shared = cuda.shared.array(32, int32)
    if t < 8:
        out[0, t] = cuda.shfl_xor_sync(0xFF, a[t], 7)
        out[1, t] = cuda.ballot_sync(0xFF, a[t] > 30)
        shared[t] = a[t]
        cuda.syncwarp(0xFF)
    else:
        out[0, t] = cuda.shfl_sync(0xFFFFFF00, a[t], 31)
        out[1, t] = cuda.all_sync(0xFFFFFF00, a[t] > 0)
        shared[t] = -a[t]
    cuda.syncwarp()
    out[2, t] = shared[31 - t]


@case(scrambled(40, np.int32), table(2, threads=40))
@cuda.jit
def a_partial_warp(a, out):
    t = cuda.threadIdx.x
    mask = ALL if t < 32 else 0xFF
    put(out[:, t], (cuda.ballot_sync(mask, a[t] > 50), cuda.shfl_xor_sync(mask, a[t], 1)))
