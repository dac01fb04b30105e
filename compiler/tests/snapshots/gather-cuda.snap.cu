// The kernel gather, translated from Python by chalco.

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
template <class T> __device__ T sub(T a, T b) { return T(u64(a) - u64(b)); }
template <class T> __device__ T mul(T a, T b) { return T(u64(a) * u64(b)); }

// Python's %, but a zero divisor gives 0.
template <class T> __device__ T floor_rem(T a, T b) {
    if (b == 0 || (T(-1) < T(1) && b == T(-1))) return 0;
    return a % b != 0 && (a > 0) != (b > 0) ? a % b + b : a % b;
}

// A negative index counts from the end.
template <class T> __device__ T wrap_index(T i, T size) { return i < 0 ? i + size : i; }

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

struct Arguments {
    Launch launch;
    const int* __restrict__ keys;
    i64 keys_len;
    float* x;
    i64 x_len;
    alignas(8) int surplus_x;
    alignas(8) u32 multiplier0;
    alignas(8) u32 shift1;
    alignas(8) int blocks_x;
};

extern "C" __global__ void gather_kernel(Arguments args) {
    const int* __restrict__ keys = args.keys;
    i64 keys_len = args.keys_len;
    float* x = args.x;
    i64 x_len = args.x_len;
    int surplus_x = args.surplus_x;
    Checks checks{args.launch, true};

    bool t1 = int(blockIdx.x) == add(int(gridDim.x), -1) && sub(int(blockDim.x), surplus_x) <= int(threadIdx.x);
    if (t1) return;
    i64 i = add(i64(int(threadIdx.x)), mul(i64(int(blockIdx.x)), i64(int(blockDim.x))));
    checks.require(keys_len != 0ll, 0, 0ll, 0ll);  // ZeroDivisionError, tests/snapshots.py:25
    i64 t2 = floor_rem(i, keys_len);
    bool t3 = in_bounds(t2, keys_len);
    checks.require(t3, 1, t2, keys_len);  // axis 0 of keys, tests/snapshots.py:25
    i64 t4 = i64(t3 ? keys[t2] : 0);
    i64 t5 = wrap_index(t4, x_len);
    bool t6 = in_bounds(t5, x_len);
    checks.require(t6, 2, t4, x_len);  // axis 0 of x, tests/snapshots.py:25
    bool t7 = in_bounds(i, x_len);
    checks.require(t7, 2, i, x_len);  // axis 0 of x, tests/snapshots.py:25
    if (t7 && checks.passed) x[i] = t6 ? x[t5] : 0.0f;
}
