"""Eight more kernels in other styles, written as a careful Numba CUDA user writes them.

varied.cu holds the same algorithms in CUDA C++; varied_jobs.py holds the sizes, launch shapes and
expected results.
"""

import math

from numba import cuda, float32, int32, uint32

FULL_WARP = 0xFFFFFFFF

RADIUS = 3
TAPS = 2 * RADIUS + 1
TILE_HEIGHT = 16
TILE_WIDTH = 32
HALO_HEIGHT = TILE_HEIGHT + 2 * RADIUS
HALO_WIDTH = TILE_WIDTH + 2 * RADIUS

SCAN_THREADS = 256
SCAN_WARPS = SCAN_THREADS // 32

CLUSTERS = 64
FEATURES = 16

QUERY = 256
DIAGONAL = QUERY + 1
MATCH, MISMATCH, GAP = 3, -2, 2


@cuda.jit(device=True)
def clamp(value, low, high):
    return min(max(value, low), high)


@cuda.jit
def convolve(image, weights, out):
    """A 7 x 7 filter over a shared tile with a halo. The border pixels repeat outwards."""
    tile = cuda.shared.array((HALO_HEIGHT, HALO_WIDTH), float32)
    taps = cuda.shared.array((TAPS, TAPS), float32)
    height, width = image.shape
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    top, left = cuda.blockIdx.y * TILE_HEIGHT, cuda.blockIdx.x * TILE_WIDTH
    for i in range(ty, HALO_HEIGHT, TILE_HEIGHT):
        for j in range(tx, HALO_WIDTH, TILE_WIDTH):
            tile[i, j] = image[clamp(top + i - RADIUS, 0, height - 1), clamp(left + j - RADIUS, 0, width - 1)]
    if ty < TAPS and tx < TAPS:
        taps[ty, tx] = weights[ty, tx]
    cuda.syncthreads()
    if top + ty < height and left + tx < width:
        acc = float32(0)
        for i in range(TAPS):
            for j in range(TAPS):
                acc += taps[i, j] * tile[ty + i, tx + j]
        out[top + ty, left + tx] = acc


@cuda.jit
def heat(alpha, src, dst):
    """A step of the 7-point stencil. Each thread walks a column, keeping three cells in registers."""
    x, y = cuda.grid(2)
    depth, height, width = src.shape
    if x < 1 or x >= width - 1 or y < 1 or y >= height - 1:
        return
    below, here = src[0, y, x], src[1, y, x]
    for z in range(1, depth - 1):
        above = src[z + 1, y, x]
        around = src[z, y, x - 1] + src[z, y, x + 1] + src[z, y - 1, x] + src[z, y + 1, x] + below + above
        dst[z, y, x] = here + alpha * (around - float32(6) * here)
        below, here = here, above


@cuda.jit(device=True)
def warp_scan(value, lane):
    for step in range(5):
        earlier = cuda.shfl_up_sync(FULL_WARP, value, 1 << step)
        if lane >= 1 << step:
            value = int32(value + earlier)
    return value


@cuda.jit
def scan(x, out):
    """Running sums along each row, which one block takes in chunks."""
    totals = cuda.shared.array(SCAN_WARPS, int32)
    row, t = cuda.blockIdx.x, cuda.threadIdx.x
    warp, lane = t // 32, t % 32
    width = x.shape[1]
    carry = int32(0)
    for base in range(0, width, SCAN_THREADS):
        j = base + t
        value = warp_scan(x[row, j] if j < width else int32(0), lane)
        if lane == 31:
            totals[warp] = value
        cuda.syncthreads()
        value = int32(value + carry)
        for other in range(SCAN_WARPS):
            if other < warp:
                value = int32(value + totals[other])
            carry = int32(carry + totals[other])
        if j < width:
            out[row, j] = value
        cuda.syncthreads()


@cuda.jit(device=True)
def next_uniform(state):
    """A 32-bit PCG step: the new state, and a number in (0, 1]."""
    state = uint32(state * 747796405 + 2891336453)
    word = uint32(((state >> ((state >> 28) + 4)) ^ state) * 277803737)
    return state, float32(uint32((((word >> 22) ^ word) >> 8) + 1)) * float32(1 / 16777216)


@cuda.jit
def monte_carlo(spot, strike, drift, spread, pairs, seeds, payoff):
    """An Asian call on one random path for each thread. Box-Muller gives two steps at a time."""
    i = cuda.grid(1)
    if i >= seeds.shape[0]:
        return
    state = uint32(seeds[i])
    price, total = spot, float32(0)
    for _ in range(pairs):
        state, u = next_uniform(state)
        state, v = next_uniform(state)
        radius = spread * math.sqrt(float32(-2) * math.log(u))
        angle = float32(2 * math.pi) * v
        price *= math.exp(drift + radius * math.cos(angle))
        total += price
        price *= math.exp(drift + radius * math.sin(angle))
        total += price
    payoff[i] = max(total / float32(2 * pairs) - strike, float32(0))


@cuda.jit
def kmeans(points, centres, labels):
    """The assignment step: the nearest centre to each point, which is a column of `points`."""
    near = cuda.shared.array((CLUSTERS, FEATURES), float32)
    point = cuda.local.array(FEATURES, float32)
    for k in range(cuda.threadIdx.x, CLUSTERS * FEATURES, cuda.blockDim.x):
        near[k // FEATURES, k % FEATURES] = centres[k // FEATURES, k % FEATURES]
    cuda.syncthreads()
    i = cuda.grid(1)
    if i < points.shape[1]:
        for d in range(FEATURES):
            point[d] = points[d, i]
        best, least = 0, float32(math.inf)
        for c in range(CLUSTERS):
            distance = float32(0)
            for d in range(FEATURES):
                gap = point[d] - near[c, d]
                distance += gap * gap
            if distance < least:
                best, least = c, distance
        labels[i] = best


@cuda.jit(device=True)
def nearest_image(offset, box, per_box):
    return offset - box * math.floor(offset * per_box + 0.5)


@cuda.jit
def lennard_jones(box, cutoff, atoms, neighbours, forces):
    """Forces in f64 within a periodic box. Column i of `neighbours` lists those of atom i."""
    i = cuda.grid(1)
    if i >= atoms.shape[0]:
        return
    x, y, z = atoms[i, 0], atoms[i, 1], atoms[i, 2]
    fx, fy, fz = 0.0, 0.0, 0.0
    per_box = 1.0 / box
    for k in range(neighbours.shape[0]):
        j = neighbours[k, i]
        dx = nearest_image(x - atoms[j, 0], box, per_box)
        dy = nearest_image(y - atoms[j, 1], box, per_box)
        dz = nearest_image(z - atoms[j, 2], box, per_box)
        r2 = dx * dx + dy * dy + dz * dz
        if r2 < cutoff * cutoff:
            per_r2 = 1.0 / r2
            per_r6 = per_r2 * per_r2 * per_r2
            push = per_r2 * per_r6 * (48.0 * per_r6 - 24.0)
            fx += push * dx
            fy += push * dy
            fz += push * dz
    forces[i, 0] = fx
    forces[i, 1] = fy
    forces[i, 2] = fz


@cuda.jit
def smith_waterman(queries, targets, scores):
    """The best local alignment of each pair. A block sweeps the anti-diagonals, a thread to a row."""
    diagonals = cuda.shared.array((2, DIAGONAL), int32)
    pair, i = cuda.blockIdx.x, cuda.threadIdx.x
    length = targets.shape[1]
    letter = queries[pair, i]
    for side in range(2):
        diagonals[side, i + 1] = 0
        if i == 0:
            diagonals[side, 0] = 0
    cuda.syncthreads()
    corner, left, best = int32(0), int32(0), int32(0)
    for wave in range(QUERY + length - 1):
        j = wave - i
        if 0 <= j < length:
            up = diagonals[wave & 1, i]
            paired = corner + (MATCH if letter == targets[pair, j] else MISMATCH)
            left = int32(max(paired, up - GAP, left - GAP, 0))
            diagonals[(wave + 1) & 1, i + 1] = left
            corner, best = up, max(best, left)
        cuda.syncthreads()
    cuda.atomic.max(scores, pair, best)


@cuda.jit
def sharpen(amount, image, out):
    """An unsharp mask on RGB bytes in fixed point, by `amount` sixteenths."""
    x, y = cuda.grid(2)
    height, width = image.shape[0], image.shape[1]
    if y < height and x < width:
        up, down = max(y - 1, 0), min(y + 1, height - 1)
        left, right = max(x - 1, 0), min(x + 1, width - 1)
        for c in range(3):
            centre = image[y, x, c]
            sides = int32(image[up, x, c] + image[down, x, c] + image[y, left, c] + image[y, right, c])
            corners = int32(image[up, left, c] + image[up, right, c] + image[down, left, c] + image[down, right, c])
            detail = 12 * centre - 2 * sides - corners
            out[y, x, c] = clamp(centre + ((amount * detail + 128) >> 8), 0, 255)
