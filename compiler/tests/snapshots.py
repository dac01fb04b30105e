"""Small kernels that between them use every operation of the IR."""

import math

import numpy as np
import triton
import triton.language as tl
from numba import cuda, float16, float32, int8, int32, uint32, uint64
from numba.cuda import libdevice

FULL = 0xFFFFFFFF
WEIGHTS = np.array([0.25, 0.5, 0.25], np.float32)


@cuda.jit
def saxpy(a, x, y):
    i = cuda.grid(1)
    if i < len(x):
        y[i] += a * x[i]


@cuda.jit
def gather(keys, x):
    i = cuda.grid(1)
    x[i] = x[keys[i % len(keys)]]


@cuda.jit
def numbers(a, b, x, y, ints, floats, halves):
    ints[0] = (a // b - a % b) * -a
    ints[1] = (min(a, b) & ~b | a << b) ^ max(a, b) >> 3
    ints[2] = cuda.popc(a) + cuda.clz(b) + cuda.brev(uint64(a)) + libdevice.mul64hi(a, b) + libdevice.byte_perm(a, b, b)
    ints[3] = int(x) if x <= y else float32(y).view(int32)
    floats[0] = math.copysign(math.sqrt(abs(x)), -y) / max(x, y)
    floats[1] = math.floor(x) + math.ceil(y) - math.trunc(x) + halves[0]
    floats[2] = math.log(float32(x)) / math.sqrt(float32(y))
    halves[1] = float16(y)


@cuda.jit(fastmath=True)
def rough(x):
    x[0] = math.sin(x[0]) / math.sqrt(math.exp(x[1]))


@cuda.jit
def search(rows, wanted, found):
    seen = cuda.local.array(64, np.bool_)
    a, b = 0, 1
    for i in range(rows.shape[0]):
        for j in range(rows.shape[1] - 1, -1, -1):
            if rows[i, j] == wanted:
                break
            seen[rows[i, j]] = True
        else:
            continue
        while b < i:
            a, b = b, a + b
        if seen[a]:
            print("row", i, "has", WEIGHTS[a], seen[b])
            return
    assert a != wanted, "not found"
    found[-1] = a


@cuda.jit
def together(x, counts):
    tile = cuda.shared.array(32, float32)
    spare = cuda.shared.array(0, int32)
    lane = cuda.laneid
    tile[lane] = x[cuda.grid(1)]
    spare[lane] = cuda.syncthreads_count(lane & 1)
    cuda.syncthreads()
    value = cuda.shfl_xor_sync(FULL, tile[31 - lane], 1)
    cuda.syncwarp()
    lanes = cuda.ballot_sync(cuda.activemask(), value > 0) & cuda.match_any_sync(FULL, spare[0])
    cuda.atomic.add(x, 0, value)
    while cuda.atomic.cas(counts, 0, 0, 1) != 0:
        cuda.nanosleep(100)
    counts[1] += uint32(lanes)
    cuda.threadfence()
    cuda.atomic.exch(counts, 0, 0)
    cuda.cg.this_grid().sync()
    cuda.atomic.inc(counts, 2, cuda.gridDim.x)
    wide = cuda.shared.array(0, uint64)
    wide[lane] += 1


@cuda.jit
def tensor(a, c):
    tile = cuda.shared.array((16, 16), float16)
    cuda.pipeline.copy(tile, a, cuda.laneid, 32)
    cuda.pipeline.commit()
    cuda.pipeline.wait()
    cuda.syncwarp()
    factor = cuda.mma.load_a(tile)
    cuda.vector.store(c[8 * cuda.laneid :], cuda.mma.multiply(factor, factor, cuda.mma.zeros()))


@cuda.jit
def packed(x, pairs):
    bf16, mma, halves = cuda.bf16, cuda.mma, pairs.view(float16)
    word = cuda.dp4a(x.view(int32)[0], pairs[0], 1)
    bf16.atomic_add2(pairs, 1, bf16.hmax2(bf16.hmul2(pairs[0], (word, 3)), (0, 0)))
    cuda.atomic.add(halves, 5, cuda.atomic.load(halves, 4) + float16(1))
    factor = mma.to_a(mma.zeros()[1:] + (float32(word),), bf16.bfloat16)
    pairs[3] = mma.multiply(factor, factor, mma.zeros(), bf16.bfloat16)[0]
    pairs[4] = mma.multiply(factor, factor, mma.zeros(int32), int8)[0]


def cubic(v):
    return ((v * 2 + 3) * v + 5) * v + 7, (v - 1) * (v + 1) * (v - 2) > 0


def rotated(v):
    seats = cuda.shared.array(32, float32)
    seats[cuda.laneid] = v
    cuda.syncthreads()
    v = seats[(cuda.laneid + 1) % 32]
    cuda.syncthreads()
    return v


def gcd(a, b):
    return a if b == 0 else gcd(b, a % b)


@cuda.jit
def calls(x):
    first, is_above = cubic(rotated(x[0]))
    second, _ = cubic(rotated(x[1]))
    x[gcd(len(x), 12)] = first if is_above else second


@triton.jit
def tiles(a, c, d, n):
    rows, columns = tl.arange(0, 64)[:, None] * 16, tl.arange(0, 16)[None, :]
    sums = tl.zeros((64, 16), tl.float32)
    right = tl.load(a + tl.arange(0, 16)[:, None] * 16 + columns)
    for step in range(n):
        sums = tl.dot(tl.load(a + step * 1024 + rows + columns), right, sums)
    tl.store(c + tl.arange(0, 64), tl.exp(tl.max(sums, 1)))
    tl.store(d + rows + columns, sums)
