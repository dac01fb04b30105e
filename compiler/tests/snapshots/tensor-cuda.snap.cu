// The kernel tensor, translated from Python by chalco.

using i64 = long long;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;

// What the runtime passes before the arguments.
struct Launch {
    u64* slot;  // the last launch that faulted, the report's address, the grid barrier's counter
    u64 number;
    u64 token;
};

// Signed arithmetic that wraps. Float products use __fmul_rn or __dmul_rn, which are never fused.
template <class T> __device__ T add(T a, T b) { return T(u64(a) + u64(b)); }
template <class T> __device__ T sub(T a, T b) { return T(u64(a) - u64(b)); }
template <class T> __device__ T mul(T a, T b) { return T(u64(a) * u64(b)); }

__device__ inline int lane_id() {
    return ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) % 32;
}

// The first thread of a launch to fault tells the host, unless an earlier report is still unread.
static __device__ __noinline__ void report_fault(Launch launch, int site, i64 index, i64 size) {
    if (atomicExch(launch.slot + 0, launch.number) == launch.number) return;
    volatile u64* report = (volatile u64*)launch.slot[1];
    if (report[0] != 0) return;
    report[1] = launch.token;
    report[2] = site;
    report[3] = index;
    report[4] = size;
    const u32 block[] = {blockIdx.x, blockIdx.y, blockIdx.z};
    const u32 thread[] = {threadIdx.x, threadIdx.y, threadIdx.z};
    for (int axis = 0; axis < 3; ++axis) {
        report[5 + axis] = block[axis];
        report[8 + axis] = thread[axis];
    }
    __threadfence_system();
    report[0] = 1;
}

// A thread goes on after a failed check, but no longer writes to the arguments.
struct Checks {
    Launch launch;
    bool passed;

    __device__ void require(bool ok, int site, i64 index, i64 size) {
        if (ok) return;
        if (passed) report_fault(launch, site, index, size);
        passed = false;
    }
};

// What one lane holds of a warp's matrix.
template <class T, int N> struct Fragment { T item[N]; };

// Lanes 8q to 8q + 7 give the rows of a matrix, or its columns. Word q is this lane's pair of it.
__device__ inline Fragment<u32, 4> distribute(bool transposed, Fragment<u16, 8> line) {
    Fragment<u32, 4> pairs = {};
    for (int quarter = 0; quarter < 4; ++quarter) {
        for (int side = 0; side < 2; ++side) {
            const int row = lane_id() / 4, column = lane_id() % 4 * 2 + side;
            for (int i = 0; i < 8; ++i) {
                const int source = 8 * quarter + (transposed ? column : row);
                const u32 bits = __shfl_sync(~0u, u32(line.item[i]), source);
                if (i == (transposed ? row : column)) pairs.item[quarter] |= bits << 16 * side;
            }
        }
    }
    return pairs;
}

// A warp's a @ b + c on tensor cores, for 16 rows, 8 columns and a depth of 16.
__device__ inline Fragment<float, 4> product_f16(Fragment<u32, 4> a, Fragment<u32, 2> b,
                                                 Fragment<float, 4> c) {
    for (int step = 0; step < 2; ++step) {
        asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
                     "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                     : "+f"(c.item[0]), "+f"(c.item[1]), "+f"(c.item[2]), "+f"(c.item[3])
                     : "r"(a.item[2 * step]), "r"(a.item[2 * step + 1]), "r"(b.item[step]));
    }
    return c;
}

struct Arguments {
    Launch launch;
    const u16* __restrict__ a;
    i64 a_shape0;
    i64 a_shape1;
    i64 a_stride0;
    i64 a_stride1;
    float* c;
    i64 c_len;
};

extern "C" __global__ void tensor_kernel(Arguments args) {
    const u16* __restrict__ a = args.a;
    i64 a_shape0 = args.a_shape0;
    i64 a_shape1 = args.a_shape1;
    i64 a_stride0 = args.a_stride0;
    i64 a_stride1 = args.a_stride1;
    float* c = args.c;
    i64 c_len = args.c_len;
    Checks checks{args.launch, true};
    __shared__ __align__(16) u16 tile[256];

    int t1 = mul(mul(int(blockDim.x), int(blockDim.y)), int(blockDim.z));
    if ((t1 & 31) != 0) {
        checks.require(false, 0, 0ll, 0ll);  // ValueError, tests/snapshots.py:95
        return;
    }
    i64 t2 = i64(lane_id());
    for (i64 t3 = 0ll; t3 < 1ll; ++t3) {
        i64 t4 = mul(t3, 16ll);
        i64 t5 = t2 >> 1u;
        i64 t6 = mul(t2 & 1ll, 8ll);
        for (i64 t7 = 0ll; t7 < 8ll; ++t7) {
            i64 t8 = add(add(mul(a_stride0, t5), mul(a_stride1, t6)), add(mul(a_stride0, t4), mul(a_stride1, t7)));
            u16 t9 = t4 < sub(a_shape0, t5) && t7 < sub(a_shape1, t6) ? a[t8] : u16(0);
            tile[add(add(t6, mul(t5, 16ll)), add(t7, mul(t3, 256ll)))] = t9;
        }
    }
    __syncwarp(0xffffffffu);
    i64 t10 = t2 >> 3u;
    i64 t11 = add(mul(t10 >> 1u, 8ll), mul(add(t2 & 7ll, mul(t10 & 1ll, 8ll)), 16ll));
    u16 t12 = tile[t11];
    u16 t13 = tile[t11 + 1];
    u16 t14 = tile[t11 + 2];
    u16 t15 = tile[t11 + 3];
    u16 t16 = tile[t11 + 4];
    u16 t17 = tile[t11 + 5];
    u16 t18 = tile[t11 + 6];
    u16 t19 = tile[t11 + 7];
    const auto t20 = distribute(false, {t12, t13, t14, t15, t16, t17, t18, t19});
    i64 t21 = mul(t2, 8ll);
    i64 t22 = max(sub(c_len, t21), 0ll);
    const auto t23 = product_f16({t20.item[0], t20.item[1], t20.item[2], t20.item[3]}, {t20.item[0], t20.item[1]}, {0.0f, 0.0f, 0.0f, 0.0f});
    const auto t24 = product_f16({t20.item[0], t20.item[1], t20.item[2], t20.item[3]}, {t20.item[2], t20.item[3]}, {0.0f, 0.0f, 0.0f, 0.0f});
    if (0ll < t22 && checks.passed) c[t21] = t23.item[0];
    if (1ll < t22 && checks.passed) c[t21 + 1] = t23.item[1];
    if (2ll < t22 && checks.passed) c[t21 + 2] = t23.item[2];
    if (3ll < t22 && checks.passed) c[t21 + 3] = t23.item[3];
    if (4ll < t22 && checks.passed) c[t21 + 4] = t24.item[0];
    if (5ll < t22 && checks.passed) c[t21 + 5] = t24.item[1];
    if (6ll < t22 && checks.passed) c[t21 + 6] = t24.item[2];
    if (7ll < t22 && checks.passed) c[t21 + 7] = t24.item[3];
}
