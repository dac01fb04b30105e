// The algorithms of varied.py as a CUDA C++ programmer writes them: 32-bit indices, restrict
// pointers, no bounds checks. Each array argument is followed by its extents.
#define IN(T, name) const T* __restrict__ name
#define OUT(T, name) T* __restrict__ name
#define KERNEL extern "C" __global__ void
#define GRID(axis) int(blockIdx.axis * blockDim.axis + threadIdx.axis)

using byte = unsigned char;

constexpr int RADIUS = 3, TAPS = 2 * RADIUS + 1, TILE_HEIGHT = 16, TILE_WIDTH = 32;
constexpr int HALO_HEIGHT = TILE_HEIGHT + 2 * RADIUS, HALO_WIDTH = TILE_WIDTH + 2 * RADIUS;
constexpr int SCAN_THREADS = 256, SCAN_WARPS = SCAN_THREADS / 32;
constexpr int CLUSTERS = 64, FEATURES = 16;
constexpr int QUERY = 256, MATCH = 3, MISMATCH = -2, GAP = 2;

__device__ int clamp(int value, int low, int high) { return min(max(value, low), high); }

KERNEL convolve(IN(float, image), int h, int w, IN(float, weights), int, int, OUT(float, out), int, int) {
  __shared__ float tile[HALO_HEIGHT][HALO_WIDTH], taps[TAPS][TAPS];
  int tx = threadIdx.x, ty = threadIdx.y, top = blockIdx.y * TILE_HEIGHT, left = blockIdx.x * TILE_WIDTH;
  for (int i = ty; i < HALO_HEIGHT; i += TILE_HEIGHT)
    for (int j = tx; j < HALO_WIDTH; j += TILE_WIDTH)
      tile[i][j] = image[clamp(top + i - RADIUS, 0, h - 1) * w + clamp(left + j - RADIUS, 0, w - 1)];
  if (ty < TAPS && tx < TAPS) taps[ty][tx] = weights[ty * TAPS + tx];
  __syncthreads();
  if (top + ty >= h || left + tx >= w) return;
  float acc = 0;
#pragma unroll
  for (int i = 0; i < TAPS; i++)
#pragma unroll
    for (int j = 0; j < TAPS; j++) acc += taps[i][j] * tile[ty + i][tx + j];
  out[(top + ty) * w + left + tx] = acc;
}

KERNEL heat(float alpha, IN(float, src), int depth, int h, int w, OUT(float, dst), int, int, int) {
  int x = GRID(x), y = GRID(y), plane = h * w, at = plane + y * w + x;
  if (x < 1 || x >= w - 1 || y < 1 || y >= h - 1) return;
  float below = src[at - plane], here = src[at];
  for (int z = 1; z < depth - 1; z++, at += plane) {
    float above = src[at + plane];
    float around = src[at - 1] + src[at + 1] + src[at - w] + src[at + w] + below + above;
    dst[at] = here + alpha * (around - 6.0f * here);
    below = here, here = above;
  }
}

__device__ int warp_scan(int value, int lane) {
#pragma unroll
  for (int distance = 1; distance < 32; distance *= 2) {
    int earlier = __shfl_up_sync(~0u, value, distance);
    if (lane >= distance) value += earlier;
  }
  return value;
}

KERNEL scan(IN(int, x), int, int w, OUT(int, out), int, int) {
  __shared__ int totals[SCAN_WARPS];
  int row = blockIdx.x, t = threadIdx.x, warp = threadIdx.x / 32, lane = threadIdx.x % 32, carry = 0;
  for (int base = 0; base < w; base += SCAN_THREADS) {
    int j = base + t, value = warp_scan(j < w ? x[row * w + j] : 0, lane);
    if (lane == 31) totals[warp] = value;
    __syncthreads();
    value += carry;
#pragma unroll
    for (int other = 0; other < SCAN_WARPS; other++) {
      if (other < warp) value += totals[other];
      carry += totals[other];
    }
    if (j < w) out[row * w + j] = value;
    __syncthreads();
  }
}

__device__ float next_uniform(unsigned& state) {
  state = state * 747796405u + 2891336453u;
  unsigned word = ((state >> ((state >> 28) + 4)) ^ state) * 277803737u;
  return float((((word >> 22) ^ word) >> 8) + 1) * (1.0f / 16777216);
}

KERNEL monte_carlo(float spot, float strike, float drift, float spread, int pairs, IN(int, seeds), int n,
                   OUT(float, payoff), int) {
  int i = GRID(x);
  if (i >= n) return;
  unsigned state = seeds[i];
  float price = spot, total = 0;
  for (int pair = 0; pair < pairs; pair++) {
    float u = next_uniform(state), v = next_uniform(state), sine, cosine;
    float radius = spread * sqrtf(-2.0f * logf(u));
    sincosf(6.283185307179586f * v, &sine, &cosine);
    price *= expf(drift + radius * cosine);
    total += price;
    price *= expf(drift + radius * sine);
    total += price;
  }
  payoff[i] = fmaxf(total / float(2 * pairs) - strike, 0.0f);
}

KERNEL kmeans(IN(float, points), int, int n, IN(float, centres), int, int, OUT(int, labels), int) {
  __shared__ float near[CLUSTERS * FEATURES];
  for (int k = threadIdx.x; k < CLUSTERS * FEATURES; k += blockDim.x) near[k] = centres[k];
  __syncthreads();
  int i = GRID(x), best = 0;
  if (i >= n) return;
  float point[FEATURES], least = __int_as_float(0x7f800000);
#pragma unroll
  for (int d = 0; d < FEATURES; d++) point[d] = points[d * n + i];
  for (int c = 0; c < CLUSTERS; c++) {
    float distance = 0;
#pragma unroll
    for (int d = 0; d < FEATURES; d++) {
      float gap = point[d] - near[c * FEATURES + d];
      distance += gap * gap;
    }
    if (distance < least) best = c, least = distance;
  }
  labels[i] = best;
}

__device__ double nearest_image(double offset, double box, double per_box) {
  return offset - box * floor(offset * per_box + 0.5);
}

KERNEL lennard_jones(double box, double cutoff, IN(double, atoms), int n, int, IN(int, neighbours), int count, int,
                     OUT(double, forces), int, int) {
  int i = GRID(x);
  if (i >= n) return;
  double x = atoms[3 * i], y = atoms[3 * i + 1], z = atoms[3 * i + 2], fx = 0, fy = 0, fz = 0, per_box = 1.0 / box;
  for (int k = 0; k < count; k++) {
    const double* other = atoms + 3 * neighbours[k * n + i];
    double dx = nearest_image(x - other[0], box, per_box);
    double dy = nearest_image(y - other[1], box, per_box);
    double dz = nearest_image(z - other[2], box, per_box);
    double r2 = dx * dx + dy * dy + dz * dz;
    if (r2 < cutoff * cutoff) {
      double per_r2 = 1.0 / r2, per_r6 = per_r2 * per_r2 * per_r2;
      double push = per_r2 * per_r6 * (48.0 * per_r6 - 24.0);
      fx += push * dx, fy += push * dy, fz += push * dz;
    }
  }
  forces[3 * i] = fx, forces[3 * i + 1] = fy, forces[3 * i + 2] = fz;
}

KERNEL smith_waterman(IN(byte, queries), int, int, IN(byte, targets), int, int length, OUT(int, scores), int) {
  __shared__ int diagonals[2][QUERY + 1];
  int pair = blockIdx.x, i = threadIdx.x, corner = 0, left = 0, best = 0;
  const byte* target = targets + pair * length;
  byte letter = queries[pair * QUERY + i];
  for (int side = 0; side < 2; side++) {
    diagonals[side][i + 1] = 0;
    if (i == 0) diagonals[side][0] = 0;
  }
  __syncthreads();
  for (int wave = 0; wave < QUERY + length - 1; wave++) {
    int j = wave - i;
    if (0 <= j && j < length) {
      int up = diagonals[wave & 1][i], paired = corner + (letter == target[j] ? MATCH : MISMATCH);
      left = max(max(max(paired, up - GAP), left - GAP), 0);
      diagonals[(wave + 1) & 1][i + 1] = left;
      corner = up, best = max(best, left);
    }
    __syncthreads();
  }
  atomicMax(scores + pair, best);
}

KERNEL sharpen(int amount, IN(byte, image), int h, int w, int, OUT(byte, out), int, int, int) {
  int x = GRID(x), y = GRID(y);
  if (y >= h || x >= w) return;
  int up = max(y - 1, 0), down = min(y + 1, h - 1), left = max(x - 1, 0), right = min(x + 1, w - 1);
#pragma unroll
  for (int c = 0; c < 3; c++) {
    auto at = [&](int row, int column) { return int((image + (row * w + column) * 3)[c]); };
    int centre = at(y, x);
    int sides = at(up, x) + at(down, x) + at(y, left) + at(y, right);
    int corners = at(up, left) + at(up, right) + at(down, left) + at(down, right);
    int detail = 12 * centre - 2 * sides - corners;
    (out + (y * w + x) * 3)[c] = clamp(centre + ((amount * detail + 128) >> 8), 0, 255);
  }
}
