"""Three kernels of one name, which `damage.rs` takes apart at the comments."""

import math

import numpy as np
from numba import cuda, float32, int32

WIDTH = 2**3 * 4
WEIGHTS = np.array([1, 4, 6, 4, 1], dtype=np.float32) / 16
STEPS = ((0, 1), (1, 0), (-1, -1))


@cuda.jit(device=True)
def find(row, wanted, start=0):
    for at, item in enumerate(row[start:]):
        if item == wanted:
            return at
    return None


def scaled(factor):
    return lambda value: value * factor


twice = scaled(2)


# Scalars and control flow
@cuda.jit
def k(x, grid, n):
    i = cuda.grid(1)
    if i >= len(x) or n < 0:
        return
    total, count = 0.0, 0
    while count < n and total <= 1e3:
        quotient, rest = divmod(count - 7, 3)
        if rest == 1:
            count += 2
            continue
        elif 0 < quotient < 4:
            break
        total += math.sqrt(abs(x[i])) * twice(quotient) ** 2
        count = (count << 1 | 1) % 97
    else:
        total = -total
    assert count != 5, "five"
    x[i] = max(total, float32(count)) if i & 1 else round(total) // 2


# Views and tables
@cuda.jit
def k(x, grid, n):
    i, j = cuda.grid(2)
    row = grid[i]
    window = cuda.local.array((2, 5), float32)
    for at in range(4, -1, -1):
        window[at % 2, at] = x[i + at - 2] * WEIGHTS[at]
    for di, dj in STEPS:
        grid[i + di][j + dj] += int32(window[0, n])
    found = find(row[::2], n, start=1)
    if found is not None:
        row[found:-1] = window.shape[1]
    first, second = x[:n], x[n:]
    for a, b in zip(first, second):
        first, second = second, first
        first[j] = (complex(a, b) * 1j).real


# Cooperation
@cuda.jit
def k(x, grid, n):
    tile = cuda.shared.array(WIDTH, dtype=x.dtype)
    lane = cuda.threadIdx.x
    tile[lane] = 0
    for i in range(cuda.grid(1), x.size, cuda.gridsize(1)):
        tile[lane] += x[i]
    half = WIDTH // 2
    while half > 0:
        cuda.syncthreads()
        if lane < half:
            tile[lane] = min(tile[lane], tile[lane + half])
        half >>= 1
    votes = cuda.ballot_sync(0xFFFFFFFF, tile[0] > 0.5)
    other = cuda.shfl_xor_sync(-1, lane, 1)
    old = cuda.atomic.add(grid, (0, other), cuda.popc(votes))
    if not old:
        print("first", lane, x[~n])
