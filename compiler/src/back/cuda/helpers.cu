//! i8
using i8 = signed char;
//! i16
using i16 = short;
//! i64
using i64 = long long;
//! u8
using u8 = unsigned char;
//! u16
using u16 = unsigned short;
//! u32
using u32 = unsigned;
//! u64
using u64 = unsigned long long;
//! Launch

// What the runtime passes before the arguments.
struct Launch {
$HEADER};
//! Characters

// Text that a kernel has worked out, for printf.
struct Characters {
    u64 words[4];
    __device__ Characters(u64 a, u64 b, u64 c) : words{a, b, c, 0} {}
    __device__ const char* text() const { return reinterpret_cast<const char*>(words); }
};
//! add sub mul neg

// Signed arithmetic that wraps. Float products use __fmul_rn or __dmul_rn, which are never fused.
//! add
template <class T> __device__ T add(T a, T b) { return T(u64(a) + u64(b)); }
//! sub
template <class T> __device__ T sub(T a, T b) { return T(u64(a) - u64(b)); }
//! mul
template <class T> __device__ T mul(T a, T b) { return T(u64(a) * u64(b)); }
//! neg
template <class T> __device__ T neg(T a) { return T(0 - u64(a)); }
//! floor_div

// Python's //, but a zero divisor gives 0.
template <class T> __device__ T floor_div(T a, T b) {
    if (b == 0) return 0;
    if (T(-1) < T(1) && b == T(-1)) return T(0 - u64(a));
    return a / b - (a % b != 0 && (a > 0) != (b > 0));
}
//! floor_rem

// Python's %, but a zero divisor gives 0.
template <class T> __device__ T floor_rem(T a, T b) {
    if (b == 0 || (T(-1) < T(1) && b == T(-1))) return 0;
    return a % b != 0 && (a > 0) != (b > 0) ? a % b + b : a % b;
}
//! shl

template <class T> __device__ T shl(T a, u32 count) {
    return count < 8 * sizeof(T) ? T(u64(a) << count) : 0;
}
//! shr

template <class T> __device__ T shr(T a, u32 count) {
    return count < 8 * sizeof(T) ? a >> count : a >> (8 * sizeof(T) - 1) >> 1;
}
//! to_int to_u32 to_i64 to_u64

// Truncation that saturates, and gives 0 for NaN.
//! to_int
__device__ inline int to_int(float x) { return x == x ? __float2int_rz(x) : 0; }
__device__ inline int to_int(double x) { return x == x ? __double2int_rz(x) : 0; }
//! to_u32
__device__ inline u32 to_u32(float x) { return x == x ? __float2uint_rz(x) : 0; }
__device__ inline u32 to_u32(double x) { return x == x ? __double2uint_rz(x) : 0; }
//! to_i64
__device__ inline i64 to_i64(float x) { return x == x ? __float2ll_rz(x) : 0; }
__device__ inline i64 to_i64(double x) { return x == x ? __double2ll_rz(x) : 0; }
//! to_u64
__device__ inline u64 to_u64(float x) { return x == x ? __float2ull_rz(x) : 0; }
__device__ inline u64 to_u64(double x) { return x == x ? __double2ull_rz(x) : 0; }
//! rough_rcp rough_sqrt rough_exp2 rough_log2 rough_sin rough_cos

// The hardware's approximations.
//! rough_rcp
__device__ inline float rough_rcp(float x) { asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x)); return x; }
//! rough_sqrt
__device__ inline float rough_sqrt(float x) { asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(x)); return x; }
//! rough_exp2
__device__ inline float rough_exp2(float x) { asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x)); return x; }
//! rough_log2
__device__ inline float rough_log2(float x) { asm("lg2.approx.ftz.f32 %0, %0;" : "+f"(x)); return x; }
//! rough_sin
__device__ inline float rough_sin(float x) { asm("sin.approx.ftz.f32 %0, %0;" : "+f"(x)); return x; }
//! rough_cos
__device__ inline float rough_cos(float x) { asm("cos.approx.ftz.f32 %0, %0;" : "+f"(x)); return x; }
//! dot_bytes

// Adds the products of four pairs of bytes, which are signed in a signed word.
template <class A, class B> __device__ int dot_bytes(A a, B b, int sum) {
    for (int shift = 0; shift < 32; shift += 8) {
        sum = int(u32(sum) + (A(u32(a) << (24 - shift)) >> 24) * (B(u32(b) << (24 - shift)) >> 24));
    }
    return sum;
}
//! wrap_index

// A negative index counts from the end.
template <class T> __device__ T wrap_index(T i, T size) { return i < 0 ? i + size : i; }
//! in_bounds

template <class T> __device__ bool in_bounds(T i, T size) { return 0 <= i && i < size; }
//! load_as store_as

// Accesses to an array as another type than its own.
//! load_as
template <class T> __device__ T load_as(const void* array, i64 i) {
    T value;
    const void* at = (const T*)array + i;
    memcpy(&value, __builtin_assume_aligned(at, sizeof(T)), sizeof(T));
    return value;
}
//! store_as
template <class T> __device__ void store_as(void* array, i64 i, T value) {
    const void* at = (T*)array + i;
    memcpy(__builtin_assume_aligned(at, sizeof(T)), &value, sizeof(T));
}
//! lane_id

__device__ inline int lane_id() {
    return ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) % 32;
}
//! dynamic_shared_bytes

__device__ inline int dynamic_shared_bytes() {
    int bytes;
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
    return bytes;
}
//! has_faulted

__device__ inline bool has_faulted(Launch launch) {
    return ((volatile u64*)launch.slot)[$FAULTED] == launch.number;
}
//! report_fault

// The first thread of a launch to fault tells the host, unless an earlier report is still unread.
static __device__ __noinline__ void report_fault(Launch launch, int site, i64 index, i64 size) {
    if (atomicExch(launch.slot + $FAULTED, launch.number) == launch.number) return;
    volatile u64* report = (volatile u64*)launch.slot[$REPORT];
    if (report[$FULL] != 0) return;
    report[$TOKEN] = launch.token;
    report[$SITE] = site;
    report[$INDEX] = index;
    report[$SIZE] = size;
    const u32 block[] = {blockIdx.x, blockIdx.y, blockIdx.z};
    const u32 thread[] = {threadIdx.x, threadIdx.y, threadIdx.z};
    for (int axis = 0; axis < 3; ++axis) {
        report[$BLOCK + axis] = block[axis];
        report[$THREAD + axis] = thread[axis];
    }
    __threadfence_system();
    report[$FULL] = 1;
}
//! Checks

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
//! GridMember

// The grid barrier. Its counter holds the threads that wait, those that have ended, and the round.
struct GridMember {
    static constexpr u64 WAITING = $WAITING, ENDED = $ENDED, ROUND = $ROUND;
    Launch launch;

    // Returns the round, and starts the next one if this thread was the last to come.
    __device__ u64 arrive(u64 as) {
        const u64 blocks = u64(gridDim.x) * gridDim.y * gridDim.z;
        const u64 threads = blocks * blockDim.x * blockDim.y * blockDim.z;
        __threadfence();
        const u64 counter = atomicAdd(launch.slot + $BARRIER, as) + as;
        const u64 waiting = counter % ENDED, ended = counter % ROUND / ENDED;
        if (waiting + ended == threads) {
            __threadfence();
            atomicAdd(launch.slot + $BARRIER, ROUND - waiting);
        }
        return counter / ROUND;
    }

    // Returns false once the launch has faulted.
    __device__ bool sync() {
        const u64 round = arrive(WAITING);
        while (((volatile u64*)launch.slot)[$BARRIER] / ROUND == round && !has_faulted(launch)) {}
        __threadfence();
        return !has_faulted(launch);
    }

    __device__ ~GridMember() { arrive(ENDED); }
};
//! dynamic_shared

extern __shared__ __align__(16) u8 dynamic_shared[];
