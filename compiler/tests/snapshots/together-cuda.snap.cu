// The kernel together, translated from Python by chalco.

using i64 = long long;
using u8 = unsigned char;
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

__device__ inline int dynamic_shared_bytes() {
    int bytes;
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
    return bytes;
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

// The grid barrier. Its counter holds the threads that wait, those that have ended, and the round.
struct GridMember {
    static constexpr u64 WAITING = 0x1, ENDED = 0x10000000, ROUND = 0x100000000000000;
    Launch launch;

    // Returns the round, and starts the next one if this thread was the last to come.
    __device__ u64 arrive(u64 as) {
        const u64 blocks = u64(gridDim.x) * gridDim.y * gridDim.z;
        const u64 threads = blocks * blockDim.x * blockDim.y * blockDim.z;
        __threadfence();
        const u64 counter = atomicAdd(launch.slot + 2, as) + as;
        const u64 waiting = counter % ENDED, ended = counter % ROUND / ENDED;
        if (waiting + ended == threads) {
            __threadfence();
            atomicAdd(launch.slot + 2, ROUND - waiting);
        }
        return counter / ROUND;
    }

    // Returns false once the launch has faulted.
    __device__ bool sync() {
        const u64 round = arrive(WAITING);
        while (((volatile u64*)launch.slot)[2] / ROUND == round && !has_faulted(launch)) {}
        __threadfence();
        return !has_faulted(launch);
    }

    __device__ ~GridMember() { arrive(ENDED); }
};

extern __shared__ __align__(16) u8 dynamic_shared[];

struct Arguments {
    Launch launch;
    float* x;
    i64 x_len;
    u32* counts;
    i64 counts_len;
};

extern "C" __global__ void together_kernel(Arguments args) {
    float* x = args.x;
    i64 x_len = args.x_len;
    u32* counts = args.counts;
    i64 counts_len = args.counts_len;
    const Launch launch = args.launch;
    Checks checks{args.launch, true};
    GridMember grid{args.launch};
    u32 iterations = 0;
    __shared__ __align__(16) float tile[32];
    int* spare = (int*)dynamic_shared;

    i64 t1 = i64(dynamic_shared_bytes());
    i64 t2 = t1 >> 2u;
    int lane = lane_id();
    i64 t3 = add(i64(int(threadIdx.x)), mul(i64(int(blockIdx.x)), i64(int(blockDim.x))));
    bool t4 = in_bounds(t3, x_len);
    checks.require(t4, 0, t3, x_len);  // axis 0 of x, tests/snapshots.py:70
    i64 t5 = i64(lane);
    tile[t5] = t4 ? x[t3] : 0.0f;
    int t6 = __syncthreads_count((t5 & 1ll) != 0ll);
    bool t7 = in_bounds(t5, t2);
    checks.require(t7, 2, t5, t2);  // axis 0 of spare, tests/snapshots.py:71
    if (t7) spare[t5] = t6;
    __syncthreads();
    u32 t8 = __shfl_xor_sync(0xffffffffu, u32(__float_as_int(tile[sub(31ll, t5)])), 1u);
    float value = __int_as_float(t8);
    __syncwarp(0xffffffffu);
    u32 t9 = __activemask();
    u32 t10 = __ballot_sync(t9, 0.0f < value);
    bool t11 = in_bounds(0ll, t2);
    checks.require(t11, 4, 0ll, t2);  // axis 0 of spare, tests/snapshots.py:75
    u32 t12 = __match_any_sync(0xffffffffu, u32(t11 ? spare[0] : 0));
    i64 lanes = i64(int(t10)) & i64(int(t12));
    bool t13 = in_bounds(0ll, x_len);
    checks.require(t13, 5, 0ll, x_len);  // axis 0 of x, tests/snapshots.py:76
    if (t13 && checks.passed) atomicAdd(&x[0], value);
    while (true) {
        if (++iterations % 1024 == 0 && has_faulted(launch)) return;
        bool t14 = in_bounds(0ll, counts_len);
        checks.require(t14, 6, 0ll, counts_len);  // axis 0 of counts, tests/snapshots.py:77
        u32 t15 = t14 && checks.passed ? atomicCAS(&counts[0], 0u, 1u) : 0u;
        if (i64(t15) == 0ll) break;
        __nanosleep(100u);
    }
    bool t16 = in_bounds(1ll, counts_len);
    checks.require(t16, 7, 1ll, counts_len);  // axis 0 of counts, tests/snapshots.py:79
    if (t16 && checks.passed) counts[1] = u32(u64(t16 ? counts[1] : 0u) + u64(u32(lanes)));
    __threadfence();
    bool t17 = in_bounds(0ll, counts_len);
    checks.require(t17, 8, 0ll, counts_len);  // axis 0 of counts, tests/snapshots.py:81
    if (t17 && checks.passed) atomicExch(&counts[0], 0u);
    if (!grid.sync()) return;
    bool t18 = in_bounds(2ll, counts_len);
    checks.require(t18, 9, 2ll, counts_len);  // axis 0 of counts, tests/snapshots.py:83
    if (t18 && checks.passed) atomicInc(&counts[2], u32(int(gridDim.x)));
    i64 t19 = t1 >> 3u;
    bool t20 = in_bounds(t5, t19);
    checks.require(t20, 10, t5, t19);  // axis 0 of wide, tests/snapshots.py:85
    if (t20) store_as<u64>(spare, t5, u64(add(i64(t20 ? load_as<u64>(spare, t5) : 0ull), 1ll)));
}
