// The kernel packed, translated from Python by chalco.

using i8 = signed char;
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
template <class T> __device__ T mul(T a, T b) { return T(u64(a) * u64(b)); }

// Truncation that saturates, and gives 0 for NaN.
__device__ inline u32 to_u32(float x) { return x == x ? __float2uint_rz(x) : 0; }
__device__ inline u32 to_u32(double x) { return x == x ? __double2uint_rz(x) : 0; }

// Adds the products of four pairs of bytes, which are signed in a signed word.
template <class A, class B> __device__ int dot_bytes(A a, B b, int sum) {
    for (int shift = 0; shift < 32; shift += 8) {
        sum = int(u32(sum) + (A(u32(a) << (24 - shift)) >> 24) * (B(u32(b) << (24 - shift)) >> 24));
    }
    return sum;
}

template <class T> __device__ bool in_bounds(T i, T size) { return 0 <= i && i < size; }

// Accesses to an array as another type than its own.
template <class T> __device__ T load_as(const void* array, i64 i) {
    T value;
    const void* at = (const T*)array + i;
    memcpy(&value, __builtin_assume_aligned(at, sizeof(T)), sizeof(T));
    return value;
}
template <class T> __device__ void store_as(void* array, i64 i, T value) {
    const void* at = (T*)array + i;
    memcpy(__builtin_assume_aligned(at, sizeof(T)), &value, sizeof(T));
}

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

__device__ inline u32 pair_bf16(float low, float high) {
    const auto nearest = [](float x) {
        const u32 bits = __float_as_uint(x);
        return x == x ? (bits + 0x7FFF + (bits >> 16 & 1)) >> 16 : 0x7FFF;
    };
    return nearest(low) | nearest(high) << 16;
}

__device__ inline float2 floats_bf16(u32 pair) {
    return {__uint_as_float(pair << 16), __uint_as_float(pair & 0xFFFF0000)};
}

__device__ inline u32 max_bf16x2(u32 a, u32 b) {
    const float2 s = floats_bf16(a), t = floats_bf16(b);
    return pair_bf16(fmaxf(s.x, t.x), fmaxf(s.y, t.y));
}

__device__ inline u32 fma_f16x2(u32 a, u32 b, u32 c) {
    asm("fma.rn.f16x2 %0, %1, %2, %0;" : "+r"(c) : "r"(a), "r"(b));
    return c;
}

__device__ inline u32 fma_bf16x2(u32 a, u32 b, u32 c) {
    // Of an inexact result's two neighbours, the odd one can be rounded again.
    const auto to_odd = [](float x, float y, float z) {
        const float below = __fmaf_rd(x, y, z);
        return __float_as_uint(below) & 1 ? below : __fmaf_ru(x, y, z);
    };
    const float2 s = floats_bf16(a), t = floats_bf16(b), u = floats_bf16(c);
    return pair_bf16(to_odd(s.x, t.x, u.x), to_odd(s.y, t.y, u.y));
}

__device__ inline u16 atomic_load_u16(u16* at, u16) { return *(volatile u16*)at; }

template <class T, class F> __device__ T atomic_update(T* at, F change) {
    for (T old = *(volatile T*)at;;) {
        const T seen = atomicCAS(at, old, T(change(old)));
        if (seen == old) return old;
        old = seen;
    }
}

template <class T> __device__ T atomic_add_f16(T* at, u32 addend) {
    return atomic_update(at, [=](T old) { return fma_f16x2(old, 0x3C003C00, addend); });
}

template <class T> __device__ T atomic_add_bf16(T* at, u32 addend) {
    return atomic_update(at, [=](T old) { return fma_bf16x2(old, 0x3F803F80, addend); });
}

// What one lane holds of a warp's matrix.
template <class T, int N> struct Fragment { T item[N]; };

// A warp's a @ b + c, for 16 rows, 8 columns and a depth of 16. Turing's tensor cores lack the type.
__device__ inline Fragment<float, 4> product_bf16(Fragment<u32, 4> a, Fragment<u32, 2> b,
                                                  Fragment<float, 4> c) {
#if __CUDA_ARCH__ >= 800
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(c.item[0]), "+f"(c.item[1]), "+f"(c.item[2]), "+f"(c.item[3])
                 : "r"(a.item[0]), "r"(a.item[1]), "r"(a.item[2]), "r"(a.item[3]),
                   "r"(b.item[0]), "r"(b.item[1]));
#else
    for (int at = 0; at < 4; ++at) {
        const int row = lane_id() / 4, column = lane_id() % 4 * 2 + at % 2;
        for (int pair = 0; pair < 8; ++pair) {
            const u32 left = __shfl_sync(~0u, a.item[pair / 4 * 2 + at / 2], 4 * row + pair % 4);
            const u32 right = __shfl_sync(~0u, b.item[pair / 4], 4 * column + pair % 4);
            const float2 s = floats_bf16(left), t = floats_bf16(right);
            c.item[at] = fmaf(s.y, t.y, fmaf(s.x, t.x, c.item[at]));
        }
    }
#endif
    return c;
}

// A warp's a @ b + c on tensor cores, for 16 rows, 8 columns and a depth of 32.
__device__ inline Fragment<int, 4> product_i8(Fragment<u32, 4> a, Fragment<u32, 2> b,
                                              Fragment<int, 4> c) {
    for (int step = 0; step < 4; ++step) {
        int* sums = c.item + step % 2 * 2;
        asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
                     : "+r"(sums[0]), "+r"(sums[1]) : "r"(a.item[step]), "r"(b.item[step / 2]));
    }
    return c;
}

struct Arguments {
    Launch launch;
    const i8* __restrict__ x;
    i64 x_len;
    u16* pairs;
    i64 pairs_len;
};

extern "C" __global__ void packed_kernel(Arguments args) {
    const i8* __restrict__ x = args.x;
    i64 x_len = args.x_len;
    u16* pairs = args.pairs;
    i64 pairs_len = args.pairs_len;
    Checks checks{args.launch, true};

    int t1 = mul(mul(int(blockDim.x), int(blockDim.y)), int(blockDim.z));
    if ((t1 & 31) != 0) {
        checks.require(false, 0, 0ll, 0ll);  // ValueError, tests/snapshots.py:106
        return;
    }
    i64 t2 = mul(pairs_len, 2ll);
    i64 t3 = x_len >> 2u;
    bool t4 = (x_len & 3ll) == 0ll;
    bool t5 = (u64(x) & 3ull) == 0ull || x_len <= 0ll;
    checks.require(t4, 1, 0ll, 0ll);  // ValueError, tests/snapshots.py:102
    checks.require(t5, 2, 0ll, 0ll);  // ValueError, tests/snapshots.py:102
    bool t6 = in_bounds(0ll, t3);
    checks.require(t6, 3, 0ll, t3);  // axis 0 of x.view(int32), tests/snapshots.py:102
    bool t7 = in_bounds(0ll, pairs_len);
    checks.require(t7, 4, 0ll, pairs_len);  // axis 0 of pairs, tests/snapshots.py:102
    u32 t8 = t7 ? load_as<u32>(pairs, 0) : 0u;
    int word = dot_bytes(t4 && t5 && t6 ? load_as<int>(x, 0) : 0, t8, 1);
    float t9 = float(word);
    int t10 = fabsf(t9) < 16777216.0f ? 0 : 16383;
    u32 t11 = pair_bf16(float(~t10 & (word | add(t10, word & t10))), 0.0f);
    u32 t12 = u32(fma_bf16x2(t8, __byte_perm(u32(u16(t11)), 16448u, 21520u), 0x80008000u));
    bool t13 = in_bounds(1ll, pairs_len);
    checks.require(t13, 5, 1ll, pairs_len);  // axis 0 of pairs, tests/snapshots.py:103
    if (t13 && checks.passed) atomic_add_bf16(&((u32*)pairs)[1], u32(max_bf16x2(t12, 0u)));
    bool t14 = in_bounds(4ll, t2);
    checks.require(t14, 6, 4ll, t2);  // axis 0 of halves, tests/snapshots.py:104
    u16 t15 = t14 && checks.passed ? atomic_load_u16(&pairs[4], u16(0)) : u16(0);
    bool t16 = in_bounds(5ll, t2);
    checks.require(t16, 6, 5ll, t2);  // axis 0 of halves, tests/snapshots.py:104
    if (t16 && checks.passed) atomic_add_f16(&pairs[5], u16(fma_f16x2(t15, u16(15360), u16(15360))));
    u32 t17 = pair_bf16(0.0f, t9);
    const auto t18 = product_bf16({0u, 0u, 0u, t17}, {0u, 0u}, {0.0f, 0.0f, 0.0f, 0.0f});
    product_bf16({0u, 0u, 0u, t17}, {0u, t17}, {0.0f, 0.0f, 0.0f, 0.0f});
    bool t19 = in_bounds(3ll, pairs_len);
    checks.require(t19, 7, 3ll, pairs_len);  // axis 0 of pairs, tests/snapshots.py:106
    if (t19 && checks.passed) store_as<u32>(pairs, 3, to_u32(t18.item[0]));
    const auto t20 = product_i8({0u, 0u, 0u, t17}, {0u, 0u}, {0, 0, 0, 0});
    product_i8({0u, 0u, 0u, t17}, {0u, t17}, {0, 0, 0, 0});
    bool t21 = in_bounds(4ll, pairs_len);
    checks.require(t21, 8, 4ll, pairs_len);  // axis 0 of pairs, tests/snapshots.py:107
    if (t21 && checks.passed) store_as<u32>(pairs, 4, u32(t20.item[0]));
}
