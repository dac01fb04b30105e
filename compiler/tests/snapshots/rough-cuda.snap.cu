// The kernel rough, translated from Python by chalco.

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

// The hardware's approximations.
__device__ inline float rough_rcp(float x) { asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x)); return x; }
__device__ inline float rough_sqrt(float x) { asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(x)); return x; }
__device__ inline float rough_exp2(float x) { asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x)); return x; }
__device__ inline float rough_sin(float x) { asm("sin.approx.ftz.f32 %0, %0;" : "+f"(x)); return x; }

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
    float* x;
    i64 x_len;
    alignas(8) int surplus_x;
    alignas(8) int blocks_x;
};

extern "C" __global__ void rough_kernel(Arguments args) {
    float* x = args.x;
    i64 x_len = args.x_len;
    int surplus_x = args.surplus_x;
    Checks checks{args.launch, true};

    bool t1 = int(blockIdx.x) == add(int(gridDim.x), -1) && sub(int(blockDim.x), surplus_x) <= int(threadIdx.x);
    if (t1) return;
    bool t2 = in_bounds(0ll, x_len);
    checks.require(t2, 0, 0ll, x_len);  // axis 0 of x, tests/snapshots.py:42
    bool t3 = in_bounds(1ll, x_len);
    checks.require(t3, 0, 1ll, x_len);  // axis 0 of x, tests/snapshots.py:42
    float t4 = rough_sqrt(rough_exp2(__fmul_rn(t3 ? x[1] : 0.0f, 1.442695f)));
    if (t2 && checks.passed) x[0] = __fmul_rn(rough_sin(t2 ? x[0] : 0.0f), rough_rcp(t4));
}
