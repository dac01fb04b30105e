"""The launch's indices, shared memory, barriers and fences."""

import numpy as np
from numba import cuda, float32, float64, int32, int64, uint8

from support import case, put, scrambled

TILE = 4


@case(np.zeros((4, 3, 4, 9), np.int64), grid=(2, 1, 2), block=(2, 3, 2))
@cuda.jit
def launch_indices(out):
    x, y, z = cuda.grid(3)
    width, height, depth = cuda.gridsize(3)
    cell = out[x, y, z]
    cell[0] = cuda.threadIdx.x + 10 * cuda.threadIdx.y + 100 * cuda.threadIdx.z
    cell[1] = cuda.blockIdx.x + 10 * cuda.blockIdx.y + 100 * cuda.blockIdx.z
    cell[2] = cuda.blockDim.x + 10 * cuda.blockDim.y + 100 * cuda.blockDim.z
    cell[3] = cuda.gridDim.x + 10 * cuda.gridDim.y + 100 * cuda.gridDim.z
    cell[4] = width + 10 * height + 100 * depth
    cell[5] = cuda.grid(1)
    cell[6], cell[7] = cuda.grid(2)
    cell[8] = cuda.laneid + cuda.warpsize


@case(scrambled(150, np.float32), np.zeros(3, np.float32), grid=3, block=64)
@cuda.jit
def tree_reduction(x, sums):
    partial = cuda.shared.array(64, float32)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    partial[t] = x[i] if i < len(x) else 0
    cuda.syncthreads()
    half = cuda.blockDim.x // 2
    while half > 0:
        if t < half:
            partial[t] += partial[t + half]
        cuda.syncthreads()
        half //= 2
    if t == 0:
        sums[cuda.blockIdx.x] = partial[0]


@case(
    scrambled((6, 9), np.float32),
    scrambled((9, 7), np.float32),
    np.zeros((6, 7), np.float32),
    grid=(2, 2),
    block=(4, 4),
)
@cuda.jit
def tiled_product(a, b, c):
    left, right = cuda.shared.array((TILE, TILE), float32), cuda.shared.array(shape=(TILE, TILE), dtype=b.dtype)
    x, y = cuda.grid(2)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    total = float32(0)
    for start in range(0, a.shape[1], TILE):
        left[ty, tx] = a[y, start + tx] if y < a.shape[0] and start + tx < a.shape[1] else 0
        right[ty, tx] = b[start + ty, x] if x < b.shape[1] and start + ty < b.shape[0] else 0
        cuda.syncthreads()
        for k in range(TILE):
            total += left[ty, k] * right[k, tx]
        cuda.syncthreads()
    if y < c.shape[0] and x < c.shape[1]:
        c[y, x] = total


@cuda.jit(device=True)
def prefix_sum(value):
    buffers = cuda.shared.array((2, 40), int64)
    t, source, target = cuda.threadIdx.x, buffers[0], buffers[1]
    source[t] = value
    for power in range(6):
        cuda.syncthreads()
        target[t] = source[t] + (source[t - (1 << power)] if t >= 1 << power else 0)
        source, target = target, source
    result = source[t]
    cuda.syncthreads()
    return result


@case(scrambled(80, np.int64), grid=2, block=40)
@cuda.jit
def barriers_in_helpers(a):
    a[cuda.grid(1)] = prefix_sum(prefix_sum(a[cuda.grid(1)]) % 10)


@case(scrambled(40, np.int32), block=64)
@cuda.jit
def threads_leave_before_a_barrier(a):
    t = cuda.threadIdx.x
    if t >= len(a):
        return
    shared = cuda.shared.array(64, int32)
    shared[t] = a[t]
    cuda.syncthreads()
    a[t] = shared[len(a) - 1 - t]


@case(scrambled(40, np.int32), np.zeros((5, 40), np.int32))
@cuda.jit
def counting_barriers(a, out):
    t = cuda.threadIdx.x
    odd = a[t] & 1
    counts = cuda.syncthreads_count(odd), cuda.syncthreads_and(odd), cuda.syncthreads_and(a[t] + 1)
    put(out[:, t], counts + (cuda.syncthreads_or(odd), cuda.syncthreads_or(odd >> 1)))


@case(scrambled(8, np.float64), shared_bytes=100, out=np.float64)
@cuda.jit
def dynamic_shared_memory(a, out):
    t, n = cuda.threadIdx.x, cuda.blockDim.x
    doubles, words, fixed = cuda.shared.array(0, float64), cuda.shared.array(0, int32), cuda.shared.array(8, uint8)
    values, counts = doubles[:n], words[2 * n : 3 * n]
    values[t], counts[t], fixed[t] = a[t], -t, t + 250
    cuda.syncthreads()
    put(out[t], (values[-1 - t], counts[t - 1], fixed[7 - t], words[2 * t + 1], len(doubles), len(words)))


@case(scrambled((2, 96), np.int64), grid=3, block=32)
@cuda.jit
def grid_barrier(rows):
    grid, i = cuda.cg.this_grid(), cuda.grid(1)
    for iteration in range(4):
        rows[1 - iteration % 2, i] = rows[iteration % 2, i - 40] + rows[iteration % 2, -1 - i]
        grid.sync()


@case(scrambled(6, np.int64), np.zeros(6, np.int64), np.zeros(2, np.int64), grid=6, block=1)
@cuda.jit
def fences_publish_results(a, partial, state):
    block = cuda.blockIdx.x
    cuda.stcg(partial, block, cuda.ldca(a, block) ** 2)
    cuda.threadfence_block()
    cuda.threadfence()
    cuda.nanosleep(10)
    if cuda.atomic.add(state, 0, 1) == cuda.gridDim.x - 1:
        cuda.threadfence_system()
        for k in range(len(partial)):
            state[1] += cuda.ldcg(partial, k) + cuda.ldcv(partial, k)


@case(scrambled(3, np.float32), out=np.float64)
@cuda.jit
def vector_types(a, out):
    x = a[cuda.grid(1)]
    point, pair = cuda.float32x4(x, 0.1, x + x, 4), cuda.int8x2(int32(x) * 4, 2)
    put(out[cuda.grid(1)], (point.x, point.y, point.z, point.w, pair.x, pair.y))
