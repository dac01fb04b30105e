"""A held-out set: kernels from ten fields, written without regard to any compiler. unseen.cu has a twin of each."""

import math

from numba import cuda, float32, float64, uint64

CX = (0, 1, 0, -1, 0, 1, -1, -1, 1)
CY = (0, 0, 1, 0, -1, 1, 1, -1, -1)
OPPOSITE = (0, 3, 4, 1, 2, 7, 8, 5, 6)
WEIGHTS = (4 / 9, 1 / 9, 1 / 9, 1 / 9, 1 / 9, 1 / 36, 1 / 36, 1 / 36, 1 / 36)
MAX_NODES = 513
MAX_PRICES = 1025
EARTH_RADIUS = 6371.0
MAX_TAPS = 128
FIR_TILE = 384


@cuda.jit
def backproject(sinogram, cosines, sines, image):
    """Parallel-beam tomography, with linear interpolation between detectors."""
    x, y = cuda.grid(2)
    h, w = image.shape
    if x >= w or y >= h:
        return
    angles, detectors = sinogram.shape
    px = float32(x) - float32(0.5) * float32(w - 1)
    py = float32(y) - float32(0.5) * float32(h - 1)
    centre = float32(0.5) * float32(detectors - 1)
    total = float32(0)
    for a in range(angles):
        t = px * cosines[a] + py * sines[a] + centre
        k = int(math.floor(t))
        if 0 <= k < detectors - 1:
            frac = t - float32(k)
            total += (float32(1) - frac) * sinogram[a, k] + frac * sinogram[a, k + 1]
    image[y, x] = total * float32(math.pi) / float32(angles)


@cuda.jit
def lattice_boltzmann(omega, solid, src, dst):
    """One D2Q9 step on a periodic grid: stream, then collide or bounce back."""
    x, y = cuda.grid(2)
    ny, nx = solid.shape
    if x < nx and y < ny:
        f = cuda.local.array(9, float64)
        rho, ux, uy = 0.0, 0.0, 0.0
        for q in range(9):
            f[q] = src[q, (y - CY[q] + ny) % ny, (x - CX[q] + nx) % nx]
            rho += f[q]
            ux += CX[q] * f[q]
            uy += CY[q] * f[q]
        if solid[y, x]:
            for q in range(9):
                dst[q, y, x] = f[OPPOSITE[q]]
        else:
            ux /= rho
            uy /= rho
            usq = 1.5 * (ux**2 + uy**2)
            for q in range(9):
                cu = 3.0 * (CX[q] * ux + CY[q] * uy)
                equilibrium = WEIGHTS[q] * rho * (1.0 + cu + 0.5 * cu**2 - usq)
                dst[q, y, x] = f[q] + omega * (equilibrium - f[q])


@cuda.jit
def american_put(rate, vol, steps, spot, strike, years, value):
    """A binomial tree of at most 512 steps, with one block for each option."""
    prices = cuda.shared.array(MAX_PRICES, float64)
    nodes = cuda.shared.array((2, MAX_NODES), float64)
    option, t = cuda.blockIdx.x, cuda.threadIdx.x
    s, k = spot[option], strike[option]
    dt = years[option] / steps
    jump = vol * math.sqrt(dt)
    up, growth = math.exp(jump), math.exp(rate * dt)
    p = (growth - 1.0 / up) / (up - 1.0 / up)
    p_up, p_down = p / growth, (1.0 - p) / growth
    for j in range(t, 2 * steps + 1, cuda.blockDim.x):
        prices[j] = s * math.exp(jump * (j - steps))
    cuda.syncthreads()
    for j in range(t, steps + 1, cuda.blockDim.x):
        nodes[steps % 2, j] = max(k - prices[2 * j], 0.0)
    cuda.syncthreads()
    for level in range(steps - 1, -1, -1):
        now = level % 2
        for j in range(t, level + 1, cuda.blockDim.x):
            hold = p_up * nodes[1 - now, j + 1] + p_down * nodes[1 - now, j]
            nodes[now, j] = max(hold, k - prices[steps - level + 2 * j])
        cuda.syncthreads()
    if t == 0:
        value[option] = nodes[0, 0]


@cuda.jit
def count_triangles(starts, sources, targets, triangles):
    """Merges the sorted neighbour lists of the two ends of each edge."""
    e = cuda.grid(1)
    if e >= sources.size:
        return
    u, v = sources[e], targets[e]
    i, i_end = starts[u], starts[u + 1]
    j, j_end = starts[v], starts[v + 1]
    found = 0
    while i < i_end and j < j_end:
        a, b = targets[i], targets[j]
        if a == b:
            found += 1
            i += 1
            j += 1
        elif a < b:
            i += 1
        else:
            j += 1
    if found > 0:
        cuda.atomic.add(triangles, u, found)


@cuda.jit(device=True)
def encode_base(letter):
    if letter == 65:  # A
        return 0
    if letter == 67:  # C
        return 1
    if letter == 71:  # G
        return 2
    if letter == 84:  # T
        return 3
    return -1


@cuda.jit
def count_kmers(k, reads, counts):
    """Counts canonical k-mers, skipping any with an unknown base."""
    r = cuda.grid(1)
    if r < reads.shape[0]:
        mask = (1 << (2 * k)) - 1
        forward, reverse, run = 0, 0, 0
        for i in range(reads.shape[1]):
            base = encode_base(reads[r, i])
            if base < 0:
                run = 0
                continue
            forward = ((forward << 2) | base) & mask
            reverse = (reverse >> 2) | ((3 - base) << (2 * (k - 1)))
            run += 1
            if run >= k:
                cuda.atomic.add(counts, min(forward, reverse), 1)


@cuda.jit
def score_pairs(user_ids, item_ids, users, items, item_bias, scores):
    """A recommender's click probabilities, with one warp for each pair of embeddings."""
    pair, lane = cuda.grid(1) // 32, cuda.threadIdx.x % 32
    if pair >= scores.size:
        return
    user, item = user_ids[pair], item_ids[pair]
    dot = float32(0)
    for d in range(lane, users.shape[1], 32):
        dot += users[user, d] * items[item, d]
    offset = 16
    while offset > 0:
        dot += cuda.shfl_down_sync(0xFFFFFFFF, dot, offset)
        offset //= 2
    if lane == 0:
        scores[pair] = float32(1) / (float32(1) + math.exp(-(dot + item_bias[item])))


@cuda.jit(device=True)
def haversine(lat1, lon1, lat2, lon2):
    a = math.sin((lat2 - lat1) / 2) ** 2 + math.cos(lat1) * math.cos(lat2) * math.sin((lon2 - lon1) / 2) ** 2
    return 2 * EARTH_RADIUS * math.asin(math.sqrt(a))


@cuda.jit
def nearest_station(points, stations, distance):
    """Great-circle kilometres. A row is a latitude and a longitude, in radians."""
    for i in range(cuda.grid(1), points.shape[0], cuda.gridsize(1)):
        lat, lon = points[i, 0], points[i, 1]
        best = math.inf
        for s in range(stations.shape[0]):
            d = haversine(lat, lon, stations[s, 0], stations[s, 1])
            if d < best:
                best = d
        distance[i] = best


@cuda.jit
def fir_filter(taps, signal, out):
    """A causal filter of at most 128 taps on each channel, in blocks of at most 256 threads."""
    coefficients = cuda.shared.array(MAX_TAPS, float32)
    tile = cuda.shared.array(FIR_TILE, float32)
    t, channel = cuda.threadIdx.x, cuda.blockIdx.y
    first = cuda.blockIdx.x * cuda.blockDim.x
    n, halo = signal.shape[1], taps.size - 1
    for k in range(t, taps.size, cuda.blockDim.x):
        coefficients[k] = taps[k]
    for k in range(t, cuda.blockDim.x + halo, cuda.blockDim.x):
        at = first + k - halo
        tile[k] = signal[channel, at] if at >= 0 and at < n else float32(0)
    cuda.syncthreads()
    if first + t < n:
        total = float32(0)
        for k in range(taps.size):
            total += coefficients[k] * tile[t + halo - k]
        out[channel, first + t] = total


@cuda.jit
def rolling_zscore(window, series, out):
    """Each column is a series; each value is scored against the window that it ends."""
    column, t = cuda.grid(2)
    if t >= series.shape[0] or column >= series.shape[1]:
        return
    if t < window - 1:
        out[t, column] = 0
        return
    mean = float32(0)
    for k in range(t - window + 1, t + 1):
        mean += series[k, column]
    mean /= float32(window)
    squares = float32(0)
    for k in range(t - window + 1, t + 1):
        deviation = series[k, column] - mean
        squares += deviation * deviation
    std = math.sqrt(squares / float32(window - 1))
    out[t, column] = (series[t, column] - mean) / std if std > 0 else float32(0)


@cuda.jit(device=True)
def mix64(h):
    h = (h ^ (h >> uint64(33))) * uint64(0xFF51AFD7ED558CCD)
    h = (h ^ (h >> uint64(33))) * uint64(0xC4CEB9FE1A85EC53)
    return h ^ (h >> uint64(33))


@cuda.jit
def bloom_contains(hashes, bits, keys, present):
    """Looks keys up in a Bloom filter, by double hashing with MurmurHash3's finaliser."""
    i = cuda.grid(1)
    if i < keys.size:
        h = mix64(uint64(keys[i]))
        h1, h2 = h & uint64(0xFFFFFFFF), (h >> uint64(32)) | uint64(1)
        size = uint64(bits.size * 8)
        hit = 1
        for j in range(hashes):
            position = (h1 + uint64(j) * h2) % size
            if bits[position >> uint64(3)] & (uint64(1) << (position & uint64(7))) == 0:
                hit = 0
                break
        present[i] = hit
