//! from_half

__device__ inline float from_half(u16 bits) {
    float x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
    return x;
}
//! to_half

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
//! pair_f16

__device__ inline u32 pair_f16(float low, float high) { return to_half(low) | u32(to_half(high)) << 16; }
//! pair_bf16

__device__ inline u32 pair_bf16(float low, float high) {
    const auto nearest = [](float x) {
        const u32 bits = __float_as_uint(x);
        return x == x ? (bits + 0x7FFF + (bits >> 16 & 1)) >> 16 : 0x7FFF;
    };
    return nearest(low) | nearest(high) << 16;
}
//! floats_f16

__device__ inline float2 floats_f16(u32 pair) { return {from_half(u16(pair)), from_half(u16(pair >> 16))}; }
//! floats_bf16

__device__ inline float2 floats_bf16(u32 pair) {
    return {__uint_as_float(pair << 16), __uint_as_float(pair & 0xFFFF0000)};
}
//! min_f16x2

__device__ inline u32 min_f16x2(u32 a, u32 b) {
    const float2 s = floats_f16(a), t = floats_f16(b);
    return pair_f16(fminf(s.x, t.x), fminf(s.y, t.y));
}
//! max_f16x2

__device__ inline u32 max_f16x2(u32 a, u32 b) {
    const float2 s = floats_f16(a), t = floats_f16(b);
    return pair_f16(fmaxf(s.x, t.x), fmaxf(s.y, t.y));
}
//! min_bf16x2

__device__ inline u32 min_bf16x2(u32 a, u32 b) {
    const float2 s = floats_bf16(a), t = floats_bf16(b);
    return pair_bf16(fminf(s.x, t.x), fminf(s.y, t.y));
}
//! max_bf16x2

__device__ inline u32 max_bf16x2(u32 a, u32 b) {
    const float2 s = floats_bf16(a), t = floats_bf16(b);
    return pair_bf16(fmaxf(s.x, t.x), fmaxf(s.y, t.y));
}
//! fma_f16x2

__device__ inline u32 fma_f16x2(u32 a, u32 b, u32 c) {
    asm("fma.rn.f16x2 %0, %1, %2, %0;" : "+r"(c) : "r"(a), "r"(b));
    return c;
}
//! fma_bf16x2

__device__ inline u32 fma_bf16x2(u32 a, u32 b, u32 c) {
    // Of an inexact result's two neighbours, the odd one can be rounded again.
    const auto to_odd = [](float x, float y, float z) {
        const float below = __fmaf_rd(x, y, z);
        return __float_as_uint(below) & 1 ? below : __fmaf_ru(x, y, z);
    };
    const float2 s = floats_bf16(a), t = floats_bf16(b), u = floats_bf16(c);
    return pair_bf16(to_odd(s.x, t.x, u.x), to_odd(s.y, t.y, u.y));
}
//! atomic_load_u16

__device__ inline u16 atomic_load_u16(u16* at, u16) { return *(volatile u16*)at; }
//! atomic_store_u16

__device__ inline void atomic_store_u16(u16* at, u16 value) { *(volatile u16*)at = value; }
//! atomic_update

template <class T, class F> __device__ T atomic_update(T* at, F change) {
    for (T old = *(volatile T*)at;;) {
        const T seen = atomicCAS(at, old, T(change(old)));
        if (seen == old) return old;
        old = seen;
    }
}
//! atomic_add_f16

template <class T> __device__ T atomic_add_f16(T* at, u32 addend) {
    return atomic_update(at, [=](T old) { return fma_f16x2(old, 0x3C003C00, addend); });
}
//! atomic_add_bf16

template <class T> __device__ T atomic_add_bf16(T* at, u32 addend) {
    return atomic_update(at, [=](T old) { return fma_bf16x2(old, 0x3F803F80, addend); });
}
