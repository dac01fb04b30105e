// The kernel numbers, translated from Python by chalco.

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
template <class T> __device__ T neg(T a) { return T(0 - u64(a)); }

// Python's //, but a zero divisor gives 0.
template <class T> __device__ T floor_div(T a, T b) {
    if (b == 0) return 0;
    if (T(-1) < T(1) && b == T(-1)) return T(0 - u64(a));
    return a / b - (a % b != 0 && (a > 0) != (b > 0));
}

// Python's %, but a zero divisor gives 0.
template <class T> __device__ T floor_rem(T a, T b) {
    if (b == 0 || (T(-1) < T(1) && b == T(-1))) return 0;
    return a % b != 0 && (a > 0) != (b > 0) ? a % b + b : a % b;
}

template <class T> __device__ T shl(T a, u32 count) {
    return count < 8 * sizeof(T) ? T(u64(a) << count) : 0;
}

template <class T> __device__ T shr(T a, u32 count) {
    return count < 8 * sizeof(T) ? a >> count : a >> (8 * sizeof(T) - 1) >> 1;
}

// Truncation that saturates, and gives 0 for NaN.
__device__ inline i64 to_i64(float x) { return x == x ? __float2ll_rz(x) : 0; }
__device__ inline i64 to_i64(double x) { return x == x ? __double2ll_rz(x) : 0; }

template <class T> __device__ bool in_bounds(T i, T size) { return 0 <= i && i < size; }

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

__device__ inline float from_half(u16 bits) {
    float x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
    return x;
}

__device__ inline u16 to_half(float x) {
    u16 bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    return bits;
}

__device__ inline u16 to_half(double x) {
    u16 bits;
    asm("cvt.rn.f16.f64 %0, %1;" : "=h"(bits) : "d"(x));
    return bits;
}

struct Arguments {
    Launch launch;
    i64 a;
    i64 b;
    double x;
    double y;
    i64* ints;
    i64 ints_len;
    double* floats;
    i64 floats_len;
    u16* halves;
    i64 halves_len;
    alignas(8) int surplus_x;
    u64 multiplier0;
    alignas(8) u32 shift1;
    alignas(8) int blocks_x;
};

extern "C" __global__ void numbers_kernel(Arguments args) {
    i64 a = args.a;
    i64 b = args.b;
    double x = args.x;
    double y = args.y;
    i64* ints = args.ints;
    i64 ints_len = args.ints_len;
    double* floats = args.floats;
    i64 floats_len = args.floats_len;
    u16* halves = args.halves;
    i64 halves_len = args.halves_len;
    int surplus_x = args.surplus_x;
    Checks checks{args.launch, true};

    bool t1 = int(blockIdx.x) == add(int(gridDim.x), -1) && sub(int(blockDim.x), surplus_x) <= int(threadIdx.x);
    if (t1) return;
    checks.require(b != 0ll, 0, 0ll, 0ll);  // ZeroDivisionError, tests/snapshots.py:30
    bool t2 = in_bounds(0ll, ints_len);
    checks.require(t2, 1, 0ll, ints_len);  // axis 0 of ints, tests/snapshots.py:30
    if (t2 && checks.passed) ints[0] = mul(sub(floor_div(a, b), floor_rem(a, b)), neg(a));
    u64 t3 = u64(b);
    i64 t4 = ((min(a, b) & ~b) | shl(a, u32(min(t3, 64ull)))) ^ (max(a, b) >> 3u);
    bool t5 = in_bounds(1ll, ints_len);
    checks.require(t5, 2, 1ll, ints_len);  // axis 0 of ints, tests/snapshots.py:31
    if (t5 && checks.passed) ints[1] = t4;
    u64 t6 = u64(a);
    i64 t7 = add(add(i64(__popcll(t6)), i64(int(__clzll(t3)))), i64(__brevll(t6)));
    u32 t8 = u32(b);
    i64 t9 = add(add(t7, __mul64hi(a, b)), i64(int(__byte_perm(u32(a), t8, t8))));
    bool t10 = in_bounds(2ll, ints_len);
    checks.require(t10, 3, 2ll, ints_len);  // axis 0 of ints, tests/snapshots.py:32
    if (t10 && checks.passed) ints[2] = t9;
    float t11 = float(y);
    bool t12 = in_bounds(3ll, ints_len);
    checks.require(t12, 4, 3ll, ints_len);  // axis 0 of ints, tests/snapshots.py:33
    if (t12 && checks.passed) ints[3] = x <= y ? to_i64(x) : i64(__float_as_int(t11));
    bool t13 = in_bounds(0ll, floats_len);
    checks.require(t13, 5, 0ll, floats_len);  // axis 0 of floats, tests/snapshots.py:34
    if (t13 && checks.passed) floats[0] = copysign(sqrt(fabs(x)), -y) / fmax(x, y);
    bool t14 = in_bounds(0ll, halves_len);
    checks.require(t14, 6, 0ll, halves_len);  // axis 0 of halves, tests/snapshots.py:35
    double t15 = floor(x) + ceil(y) - trunc(x) + double(from_half(t14 ? halves[0] : u16(0)));
    bool t16 = in_bounds(1ll, floats_len);
    checks.require(t16, 7, 1ll, floats_len);  // axis 0 of floats, tests/snapshots.py:35
    if (t16 && checks.passed) floats[1] = t15;
    float x_1 = float(x);
    bool t17 = x_1 < __uint_as_float(0x7f800000u);
    bool subnormal = !(1.1754944e-38f <= x_1 && t17);
    u32 t18 = u32(__float_as_int(subnormal ? __fmul_rn(x_1, 1.8446744e19f) : x_1));
    i64 bits = i64(t18);
    i64 above = add(bits, -1060439283ll);
    int field = int(above & -8388608ll);
    i64 bits_1 = sub(bits, i64(field));
    float f = __int_as_float(u32(bits_1)) - 1.0f;
    double product = 1.0;
    double square = 2.0;
    for (i64 position = 0ll; position < 5ll; ++position) {
        double product_1 = __dmul_rn(product, square);
        double t19 = (shr(23ull, u32(position)) & 1ull) != 0ull ? product_1 : product;
        product = t19;
        square = __dmul_rn(square, square);
    }
    float e = fmaf(float(field), float(1.0 / product), subnormal ? -64.0f : 0.0f);
    float total = fmaf(-0.07621332f, f, 0.12907867f);
    float total_1 = fmaf(total, f, -0.13244903f);
    float total_2 = fmaf(total_1, f, 0.14181308f);
    float total_3 = fmaf(total_2, f, -0.16608755f);
    float total_4 = fmaf(total_3, f, 0.20001997f);
    float total_5 = fmaf(total_4, f, -0.250016f);
    float total_6 = fmaf(total_5, f, 0.33333325f);
    float total_7 = fmaf(total_6, f, -0.49999988f);
    float logarithm = fmaf(e, 0.6931472f, fmaf(__fmul_rn(f, f), total_7, f));
    float t20 = x_1 == 0.0f ? __uint_as_float(0xff800000u) : __uint_as_float(0x7fc00000u);
    float special = 0.0f < x_1 ? (t17 ? logarithm : x_1) : t20;
    bool t21 = in_bounds(2ll, floats_len);
    checks.require(t21, 8, 2ll, floats_len);  // axis 0 of floats, tests/snapshots.py:36
    if (t21 && checks.passed) floats[2] = double((subnormal ? special : logarithm) / sqrtf(t11));
    bool t22 = in_bounds(1ll, halves_len);
    checks.require(t22, 9, 1ll, halves_len);  // axis 0 of halves, tests/snapshots.py:37
    if (t22 && checks.passed) halves[1] = to_half(y);
}
