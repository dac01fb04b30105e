// The kernel calls, translated from Python by chalco.

using i64 = long long;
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

// Python's %, but a zero divisor gives 0.
template <class T> __device__ T floor_rem(T a, T b) {
    if (b == 0 || (T(-1) < T(1) && b == T(-1))) return 0;
    return a % b != 0 && (a > 0) != (b > 0) ? a % b + b : a % b;
}

// A negative index counts from the end.
template <class T> __device__ T wrap_index(T i, T size) { return i < 0 ? i + size : i; }

template <class T> __device__ bool in_bounds(T i, T size) { return 0 <= i && i < size; }

__device__ inline int lane_id() {
    return ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) % 32;
}

__device__ inline bool has_faulted(Launch launch) {
    return ((volatile u64*)launch.slot)[0] == launch.number;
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

static __device__ __noinline__ float rotated_fn(float v, float* seats) {
    seats[lane_id()] = v;
    __syncthreads();
    float v_1 = seats[add(lane_id(), 1) & 31];
    __syncthreads();
    return v_1;
}

struct cubic_results { double item0; bool item1; };
static __device__ __noinline__ cubic_results cubic_fn(float v) {
    double t1 = double(v);
    return {fma(fma(fma(t1, 2.0, 3.0), t1, 5.0), t1, 7.0), 0.0 < __dmul_rn(__dmul_rn(t1 - 1.0, t1 + 1.0), t1 - 2.0)};
}

struct Arguments {
    Launch launch;
    float* x;
    i64 x_len;
};

extern "C" __global__ void calls_kernel(Arguments args) {
    float* x = args.x;
    i64 x_len = args.x_len;
    const Launch launch = args.launch;
    Checks checks{args.launch, true};
    u32 iterations = 0;
    __shared__ __align__(16) float seats[32];
    __align__(16) i64 stack_i64[384];
    __align__(16) int stack_i32[128];

    bool t1 = in_bounds(0ll, x_len);
    checks.require(t1, 0, 0ll, x_len);  // axis 0 of x, tests/snapshots.py:129
    float t2 = rotated_fn(t1 ? x[0] : 0.0f, seats);
    const auto t3 = cubic_fn(t2);
    bool t4 = in_bounds(1ll, x_len);
    checks.require(t4, 3, 1ll, x_len);  // axis 0 of x, tests/snapshots.py:130
    float t5 = rotated_fn(t4 ? x[1] : 0.0f, seats);
    const auto t6 = cubic_fn(t5);
    u64 t7 = u64(x_len) % 12ull;
    i64 b = i64(t7);
    i64 t8;
    if (int(t7) == 0) {
        t8 = 12ll;
    } else {
        stack_i32[0] = 0;
        stack_i64[128] = b;
        stack_i64[256] = i64(floor_rem(12u, u32(t7)));
        int t9 = 1;
        int t10 = 0;
        t8 = 0ll;
        while (true) {
            if (++iterations % 1024 == 0 && has_faulted(launch)) return;
            if (t9 == 1) {
                i64 b_1 = stack_i64[t10 + 256];
                i64 a = stack_i64[t10 + 128];
                if (b_1 == 0ll) {
                    stack_i64[t10] = a;
                    t9 = 2;
                    t8 = 0ll;
                    continue;
                }
                checks.require(b_1 != 0ll, 8, 0ll, 0ll);  // ZeroDivisionError, tests/snapshots.py:124
                int t11 = add(t10, 1);
                if (128 <= t11) {
                    checks.require(false, 9, 0ll, 0ll);  // RecursionError, tests/snapshots.py:124
                    t8 = 0ll;
                    break;
                }
                stack_i32[t10 + 1] = 3;
                stack_i64[t10 + 129] = b_1;
                stack_i64[t10 + 257] = floor_rem(a, b_1);
                t9 = 1;
                t10 = t11;
                t8 = 0ll;
                continue;
            }
            if (t9 == 2) {
                t9 = stack_i32[t10];
                int next_t10 = add(t10, -1);
                t8 = stack_i64[t10];
                t10 = next_t10;
                continue;
            }
            if (t9 == 3) {
                stack_i64[t10] = t8;
                t9 = 2;
                t8 = 0ll;
            } else {
                break;
            }
        }
    }
    i64 t12 = wrap_index(t8, x_len);
    bool t13 = in_bounds(t12, x_len);
    checks.require(t13, 10, t8, x_len);  // axis 0 of x, tests/snapshots.py:131
    if (t13 && checks.passed) x[t12] = float(t3.item1 ? t3.item0 : t6.item0);
}
