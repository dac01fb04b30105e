// The kernel search, translated from Python by chalco.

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

// A negative index counts from the end.
template <class T> __device__ T wrap_index(T i, T size) { return i < 0 ? i + size : i; }

template <class T> __device__ bool in_bounds(T i, T size) { return 0 <= i && i < size; }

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

struct Arguments {
    Launch launch;
    const int* __restrict__ rows;
    i64 rows_shape0;
    i64 rows_shape1;
    i64 rows_stride0;
    i64 rows_stride1;
    alignas(8) int wanted;
    i64* found;
    i64 found_len;
    alignas(8) int surplus_x;
};

extern "C" __global__ void search_kernel(Arguments args) {
    const int* __restrict__ rows = args.rows;
    i64 rows_shape0 = args.rows_shape0;
    i64 rows_shape1 = args.rows_shape1;
    i64 rows_stride0 = args.rows_stride0;
    i64 rows_stride1 = args.rows_stride1;
    int wanted = args.wanted;
    i64* found = args.found;
    i64 found_len = args.found_len;
    int surplus_x = args.surplus_x;
    const Launch launch = args.launch;
    Checks checks{args.launch, true};
    u32 iterations = 0;
    __align__(16) u8 seen[64];
    static const __align__(16) float table[3] = {
        0.25f, 0.5f, 0.25f,
    };

    bool t1 = int(blockIdx.x) == add(int(gridDim.x), -1) && sub(int(blockDim.x), surplus_x) <= int(threadIdx.x);
    if (t1) return;
    memset(seen, 0, sizeof seen);
    i64 a = 0ll;
    i64 b = 1ll;
    for (i64 i = 0ll; i < rows_shape0; ++i) {
        if (++iterations % 1024 == 0 && has_faulted(launch)) return;
        {
            for (i64 j = add(rows_shape1, -1ll); j > -1ll; --j) {
                if (++iterations % 1024 == 0 && has_faulted(launch)) return;
                i64 t2 = i64(rows[add(mul(rows_stride0, i), mul(rows_stride1, j))]);
                if (t2 == i64(wanted)) goto done;
                i64 t3 = wrap_index(t2, 64ll);
                bool t4 = in_bounds(t3, 64ll);
                checks.require(t4, 4, t2, 64ll);  // axis 0 of seen, tests/snapshots.py:53
                if (t4) seen[t3] = true;
            }
            continue;
        }
        done:;
        i64 a_1;
        i64 b_1;
        a_1 = a;
        b_1 = b;
        while (i > b_1) {
            if (++iterations % 1024 == 0 && has_faulted(launch)) return;
            i64 next_a_1 = b_1;
            b_1 = add(a_1, b_1);
            a_1 = next_a_1;
        }
        i64 t5 = wrap_index(a_1, 64ll);
        bool t6 = in_bounds(t5, 64ll);
        checks.require(t6, 5, a_1, 64ll);  // axis 0 of seen, tests/snapshots.py:58
        if (t6 ? seen[t5] != 0 : false) {
            i64 t7 = wrap_index(a_1, 3ll);
            bool t8 = in_bounds(t7, 3ll);
            checks.require(t8, 6, a_1, 3ll);  // axis 0 of WEIGHTS, tests/snapshots.py:59
            bool t9 = in_bounds(b_1, 64ll);
            checks.require(t9, 7, b_1, 64ll);  // axis 0 of seen, tests/snapshots.py:59
            printf("row %lld has %f %s\n", i, double(t8 ? table[t7] : 0.0f), (t9 ? seen[b_1] != 0 : false) ? "True" : "False");
            return;
        }
        a = a_1;
        b = b_1;
    }
    checks.require(a != i64(wanted), 8, 0ll, 0ll);  // AssertionError, tests/snapshots.py:61
    bool t10 = in_bounds(add(found_len, -1ll), found_len);
    checks.require(t10, 9, -1ll, found_len);  // axis 0 of found, tests/snapshots.py:62
    if (t10 && checks.passed) found[found_len - 1] = a;
}
