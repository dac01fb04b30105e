// Twins of unseen.py: the same algorithms, with 32-bit indices. An array is a pointer and its extents.
#define KERNEL extern "C" __global__ void
#define R __restrict__
#define GX (int)(blockIdx.x * blockDim.x + threadIdx.x)
#define GY (int)(blockIdx.y * blockDim.y + threadIdx.y)
typedef unsigned char u8;
typedef unsigned long long u64;

KERNEL backproject(const float* R sinogram, int angles, int detectors, const float* R cosines, int, const float* R sines, int, float* R image, int h, int w) {
    int x = GX, y = GY;
    if (x >= w || y >= h) return;
    float px = x - 0.5f * (w - 1), py = y - 0.5f * (h - 1), centre = 0.5f * (detectors - 1), total = 0;
    for (int a = 0; a < angles; a++) {
        float t = px * cosines[a] + py * sines[a] + centre;
        int k = floorf(t);
        if (0 <= k && k < detectors - 1) {
            float frac = t - k;
            total += (1 - frac) * sinogram[a * detectors + k] + frac * sinogram[a * detectors + k + 1];
        }
    }
    image[y * w + x] = total * 3.14159265358979f / angles;
}

KERNEL lattice_boltzmann(double omega, const u8* R solid, int ny, int nx, const double* R src, int, int, int, double* R dst, int, int, int) {
    const int CX[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, CY[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1}, OPPOSITE[9] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
    const double WEIGHTS[9] = {4. / 9, 1. / 9, 1. / 9, 1. / 9, 1. / 9, 1. / 36, 1. / 36, 1. / 36, 1. / 36};
    int x = GX, y = GY;
    if (x < nx && y < ny) {
        double f[9], rho = 0, ux = 0, uy = 0;
#pragma unroll
        for (int q = 0; q < 9; q++) {
            f[q] = src[(q * ny + (y - CY[q] + ny) % ny) * nx + (x - CX[q] + nx) % nx];
            rho += f[q], ux += CX[q] * f[q], uy += CY[q] * f[q];
        }
        if (solid[y * nx + x]) {
#pragma unroll
            for (int q = 0; q < 9; q++) dst[(q * ny + y) * nx + x] = f[OPPOSITE[q]];
        } else {
            ux /= rho, uy /= rho;
            double usq = 1.5 * (ux * ux + uy * uy);
#pragma unroll
            for (int q = 0; q < 9; q++) {
                double cu = 3 * (CX[q] * ux + CY[q] * uy), equilibrium = WEIGHTS[q] * rho * (1 + cu + 0.5 * (cu * cu) - usq);
                dst[(q * ny + y) * nx + x] = f[q] + omega * (equilibrium - f[q]);
            }
        }
    }
}

KERNEL american_put(double rate, double vol, int steps, const double* R spot, int, const double* R strike, int, const double* R years, int, double* R value, int) {
    __shared__ double prices[1025], nodes[2][513];
    int option = blockIdx.x, t = threadIdx.x;
    double s = spot[option], k = strike[option], dt = years[option] / steps, jump = vol * sqrt(dt);
    double up = exp(jump), growth = exp(rate * dt), p = (growth - 1 / up) / (up - 1 / up);
    double p_up = p / growth, p_down = (1 - p) / growth;
    for (int j = t; j <= 2 * steps; j += blockDim.x) prices[j] = s * exp(jump * (j - steps));
    __syncthreads();
    for (int j = t; j <= steps; j += blockDim.x) nodes[steps & 1][j] = fmax(k - prices[2 * j], 0.0);
    __syncthreads();
    for (int level = steps - 1; level >= 0; level--) {
        int now = level & 1;
        for (int j = t; j <= level; j += blockDim.x) {
            double hold = p_up * nodes[1 - now][j + 1] + p_down * nodes[1 - now][j];
            nodes[now][j] = fmax(hold, k - prices[steps - level + 2 * j]);
        }
        __syncthreads();
    }
    if (t == 0) value[option] = nodes[0][0];
}

KERNEL count_triangles(const int* R starts, int, const int* R sources, int edges, const int* R targets, int, int* R triangles, int) {
    int e = GX;
    if (e >= edges) return;
    int u = sources[e], v = targets[e], i = starts[u], i_end = starts[u + 1], j = starts[v], j_end = starts[v + 1], found = 0;
    while (i < i_end && j < j_end) {
        int a = targets[i], b = targets[j];
        if (a == b) found++, i++, j++;
        else if (a < b) i++;
        else j++;
    }
    if (found > 0) atomicAdd(&triangles[u], found);
}

__device__ inline int encode_base(u8 letter) {
    return letter == 'A' ? 0 : letter == 'C' ? 1 : letter == 'G' ? 2 : letter == 'T' ? 3 : -1;
}

KERNEL count_kmers(int k, const u8* R reads, int count, int length, int* R counts, int) {
    int r = GX;
    if (r < count) {
        unsigned mask = (1u << 2 * k) - 1, forward = 0, reverse = 0;
        int run = 0;
        for (int i = 0; i < length; i++) {
            int base = encode_base(reads[r * length + i]);
            if (base < 0) { run = 0; continue; }
            forward = (forward << 2 | base) & mask;
            reverse = reverse >> 2 | (3u - base) << 2 * (k - 1);
            if (++run >= k) atomicAdd(&counts[min(forward, reverse)], 1);
        }
    }
}

KERNEL score_pairs(const int* R user_ids, int, const int* R item_ids, int, const float* R users, int, int width, const float* R items, int, int, const float* R item_bias, int, float* R scores, int n) {
    int pair = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (pair >= n) return;
    int user = user_ids[pair], item = item_ids[pair];
    float dot = 0;
    for (int d = lane; d < width; d += 32) dot += users[user * width + d] * items[item * width + d];
    for (int offset = 16; offset > 0; offset /= 2) dot += __shfl_down_sync(~0u, dot, offset);
    if (lane == 0) scores[pair] = 1 / (1 + expf(-(dot + item_bias[item])));
}

__device__ inline double haversine(double lat1, double lon1, double lat2, double lon2) {
    double north = sin((lat2 - lat1) / 2), east = sin((lon2 - lon1) / 2);
    return 2 * 6371.0 * asin(sqrt(north * north + cos(lat1) * cos(lat2) * (east * east)));
}

KERNEL nearest_station(const double* R points, int n, int, const double* R stations, int m, int, double* R distance, int) {
    for (int i = GX; i < n; i += gridDim.x * blockDim.x) {
        double lat = points[2 * i], lon = points[2 * i + 1], best = 1e300;
        for (int s = 0; s < m; s++) {
            double d = haversine(lat, lon, stations[2 * s], stations[2 * s + 1]);
            if (d < best) best = d;
        }
        distance[i] = best;
    }
}

KERNEL fir_filter(const float* R taps, int m, const float* R signal, int, int n, float* R out, int, int) {
    __shared__ float coefficients[128], tile[384];
    int t = threadIdx.x, channel = blockIdx.y, threads = blockDim.x, first = blockIdx.x * threads, halo = m - 1;
    for (int k = t; k < m; k += threads) coefficients[k] = taps[k];
    for (int k = t; k < threads + halo; k += threads) {
        int at = first + k - halo;
        tile[k] = at >= 0 && at < n ? signal[channel * n + at] : 0;
    }
    __syncthreads();
    if (first + t < n) {
        float total = 0;
        for (int k = 0; k < m; k++) total += coefficients[k] * tile[t + halo - k];
        out[channel * n + first + t] = total;
    }
}

KERNEL rolling_zscore(int window, const float* R series, int n, int m, float* R out, int, int) {
    int column = GX, t = GY;
    if (t >= n || column >= m) return;
    if (t < window - 1) { out[t * m + column] = 0; return; }
    float mean = 0, squares = 0;
    for (int k = t - window + 1; k <= t; k++) mean += series[k * m + column];
    mean /= window;
    for (int k = t - window + 1; k <= t; k++) {
        float deviation = series[k * m + column] - mean;
        squares += deviation * deviation;
    }
    float sd = sqrtf(squares / (window - 1));
    out[t * m + column] = sd > 0 ? (series[t * m + column] - mean) / sd : 0;
}

__device__ inline u64 mix64(u64 h) {
    h = (h ^ h >> 33) * 0xFF51AFD7ED558CCDull;
    h = (h ^ h >> 33) * 0xC4CEB9FE1A85EC53ull;
    return h ^ h >> 33;
}

KERNEL bloom_contains(int hashes, const u8* R bits, int bytes, const long long* R keys, int n, u8* R present, int) {
    int i = GX;
    if (i < n) {
        u64 h = mix64(keys[i]), h1 = h & 0xFFFFFFFF, h2 = h >> 32 | 1;
        unsigned size = bytes * 8u;
        int hit = 1;
        for (int j = 0; j < hashes; j++) {
            unsigned position = (h1 + j * h2) % size;
            if ((bits[position >> 3] & 1 << (position & 7)) == 0) { hit = 0; break; }
        }
        present[i] = hit;
    }
}
