"""Promotion, literals and conversions."""

import numpy as np
import triton
import triton.language as tl

from support import INF, NAN, case, f32, f64, i32, i64, number_of, put, vector

WHOLE = i64(0, 1, -1, 255, 257, -129, 2049, 2051, 65520, 2**24 + 1, 2**24 + 2**16 + 1, -(2**31), 2**32, 2**53 + 1, 7, 9)
HUGE = i64(2**40 + 2**32 + 1, 2**60 + 2**52 + 1, -(2**60) - 2**52 - 1, 2**63 - 1, -(2**63), 2**60 + 2**36 + 1, -1, 3)
TIES = f64(1 + 2**-8, 1 + 3 * 2**-8, 1 + 2**-8 + 2**-30, 1 + 2**-11, 1 + 2**-11 + 2**-30, 1 + 2**-24, 65519, 65520)
EDGES = f64(-0.0, NAN, -INF, 1e39, 3.4e38, 2**-25, 3e-8, -1e-40)
BYTES = f32(0.3, -17, 19, 1.0625, 1.1875, 1.125, 448, 465, 1e5, -INF, NAN, -0.0, 2**-9, 3 * 2**-10, 2**-17, 1e-5)


@triton.jit
def as_each_integer(x):
    short = [x.to(dtype) for dtype in (tl.int1, tl.int8, tl.uint8, tl.int16, tl.uint16)]
    return short + [x.to(dtype) for dtype in (tl.int32, tl.uint32, tl.int64, tl.uint64)]


@triton.jit
def types_of(values):
    numbers = tl.zeros((16,), tl.int32)
    for at in tl.static_range(len(values)):
        numbers = tl.where(tl.arange(0, 16) == at, number_of(values[at].dtype), numbers)
    return numbers


@case(i32(1), out=np.int32)
@triton.jit
def promotion(x, out):
    one = tl.load(x)
    ones = as_each_integer(one) + [one.to(dtype) for dtype in (tl.float16, tl.bfloat16, tl.float32, tl.float64)]
    for at in tl.static_range(len(ones)):
        out = put(out, (types_of([ones[at] + other for other in ones]),))
    out = put(out, (types_of([it * 1 for it in ones]), types_of([it * 1.5 for it in ones])))
    out = put(out, (types_of([it / 1.5 for it in ones]), types_of([it % ones[9] for it in ones])))
    out = put(out, (types_of([it + True for it in ones]), types_of([it * 1e300 for it in ones])))
    out = put(out, (types_of([tl.maximum(it, 1) for it in ones]), types_of([tl.minimum(it, it) for it in ones])))
    put(out, (types_of([tl.where(one > 0, it, 0) for it in ones]), types_of([it / it for it in ones])))


@triton.jit
def types_of_any(x):
    combined = x.sum(), x.max(), x.min(0, return_indices=True)[0], x.argmax(0), x.cumsum(), x.cumprod(), tl.topk(x, 2)
    return types_of(combined + (tl.add(x, 1), tl.mul(2, x), tl.sub(x, 0.5), min(x, 1), tl.abs(x), -x, tl.sort(x)))


@triton.jit
def types_of_integer(x):
    return types_of(
        (x << 1, 1 << x, x >> x, x & 1, x // 2, 7 % x, tl.cdiv(x, 2), tl.cdiv(x, x), x.xor_sum(), x | (x > 0))
    )


@triton.jit
def types_of_float(x):
    return types_of(
        (tl.clamp(x, 0, 1), tl.clamp(x, x, x), tl.fma(x, x, 1), tl.fma(x, x, x), x % 2, tl.where(x > 0, x, 1.0))
    )


@case(i32(1, 1, 1, 1), out=np.int32)
@triton.jit
def types_of_results(x, out):
    one = vector(x, 4)
    floats = [one.to(dtype) for dtype in (tl.float16, tl.bfloat16, tl.float64)]
    integers = [one.to(dtype) for dtype in (tl.int8, tl.uint16, tl.uint32, tl.int64)]
    out = put(out, [types_of_any(it) for it in floats + integers])
    put(out, [types_of_integer(it) for it in integers] + [types_of_float(it) for it in floats])


@case(np.full(4, 0.5), np.full(2, 1, np.float16), np.zeros(3, np.int64))
@triton.jit
def literals_in_memory(doubles, halves, longs):
    tl.store(doubles, 0.1)
    tl.store(doubles + 1, tl.load(doubles + 3, tl.program_id(0) > 0, 0.1))
    tl.atomic_add(doubles + 2, 0.1)
    tl.store(halves, 2049)
    tl.store(longs, 2**32 - 1)
    tl.store(longs + 1, -2.7)
    tl.store(longs + 2, tl.cdiv(-7, 2) * 10 + tl.cdiv(tl.program_id(0) - 7, 2))


@case(f32(0.1, 3, -2.5, 1000), out=np.float64)
@triton.jit
def literals(x, out):
    a = vector(x, 4)
    half, wide, tenth, big = a.to(tl.float16), a.to(tl.float64), 0.1, 3000000000
    exact: tl.constexpr = 0.1
    out = put(out, (1, 2**31, 2**32, -(2**31) - 1, 2**63, 0.1, 1e-40, 1e39, True, tenth, big, -7 // 2, -7 % 2, 2**-1))
    out = put(out, (half * 0.1, half * tenth, half * exact, wide * 0.1, wide * tenth, wide == 0.1, half == 0.1))
    out = put(out, (a.to(tl.bfloat16) + 0.1, half + 2049, a + 16777217, a.to(tl.int32) * 0.1, tl.maximum(wide, 0.7)))
    out = put(out, (tl.where(a > 1, 0.1, wide), tl.where(a > 1, 1, 0.5), tl.where(a > 1, half, float("-inf"))))
    out = put(out, (tl.full((2,), 0.1, tl.float64), tl.full((2,), 0.1, tl.bfloat16), tl.full((2,), 7, tl.int1)))
    out = put(
        out, (tl.full((2,), tenth, tl.float64), tl.full((2,), -0.0, tl.float32), a * -0.0, tl.cast(0.1, tl.float64))
    )
    put(out, (tl.full((2,), 1e-9, tl.float16), tl.full((2,), 1.00390625001, tl.bfloat16)))


@case(WHOLE, HUGE, out=np.float64)
@triton.jit
def from_integers(x, y, out):
    a, huge = vector(x, 16), vector(y, 8)
    out = put(out, as_each_integer(a))
    out = put(out, (a.to(tl.int8).to(tl.uint32), a.to(tl.uint8).to(tl.int64), a.to(tl.int8).to(tl.bfloat16)))
    out = put(out, [a.to(tl.int32).to(dtype) for dtype in (tl.float16, tl.bfloat16, tl.float32)])
    out = put(out, [a.to(tl.uint32).to(dtype) for dtype in (tl.float16, tl.bfloat16, tl.float32)])
    out = put(out, [huge.to(dtype) for dtype in (tl.float16, tl.bfloat16, tl.float32, tl.float64)])
    out = put(out, [huge.to(tl.uint64).to(dtype) for dtype in (tl.bfloat16, tl.float32, tl.float64)])
    put(out, ((a > 0).to(tl.float16), (a > 0).to(tl.bfloat16), tl.cast(a, tl.int16).cast(tl.float16)))


@case(
    f32(0.9, -0.9, 2.5, 3.5, 100.99, -0.0, 127, 1e-30), f32(-1.5, -128, 4e4, 300, -7e4, 3e9, INF, -1e19), out=np.int64
)
@triton.jit
def to_integers(x, y, out):
    a, beyond = vector(x, 8), vector(y, 8)
    out = put(out, as_each_integer(a))
    out = put(out, [(-a).to(dtype).to(tl.int32) for dtype in (tl.float16, tl.bfloat16, tl.float64)])
    out = put(out, [beyond.to(dtype) for dtype in (tl.int16, tl.uint16, tl.int32, tl.uint32, tl.int64, tl.uint64)])
    put(out, [beyond.to(tl.float64).to(dtype) for dtype in (tl.int16, tl.int32, tl.uint32, tl.int64)])


@case(np.concatenate([TIES, EDGES]), out=np.float64)
@triton.jit
def between_floats(x, out):
    wide = vector(x, 16)
    a = wide.to(tl.float32)
    out = put(out, (a, wide.to(tl.float16), wide.to(tl.bfloat16), a.to(tl.float16), a.to(tl.bfloat16)))
    out = put(out, (a.to(tl.float16).to(tl.bfloat16), a.to(tl.bfloat16).to(tl.float16), a.to(tl.float16, "rtne")))
    out = put(out, (a.to(tl.int1), wide.to(tl.int1), a.to(tl.float16).to(tl.int1)))
    put(out, (a.to(tl.float16, fp_downcast_rounding="rtz"), (-a).to(tl.bfloat16, fp_downcast_rounding="rtz")))


@case(f32(1.5, -0.0, -INF, 1e-40), out=np.int64)
@triton.jit
def bit_casts(x, out):
    a = vector(x, 4)
    bits = a.to(tl.int32, bitcast=True)
    out = put(out, (bits, a.to(tl.uint32, bitcast=True), a.to(tl.float64).to(tl.int64, bitcast=True)))
    out = put(out, (a.to(tl.float16).to(tl.int16, bitcast=True), a.to(tl.bfloat16).to(tl.uint16, bitcast=True)))
    half = (bits >> 16).to(tl.int16).to(tl.float16, bitcast=True)
    put(out, (half.to(tl.bfloat16, bitcast=True) > 1, (bits + 2**23).to(tl.float32, bitcast=True) == 3))


@case(BYTES, out=np.float32)
@triton.jit
def to_float8(x, out):
    a = vector(x, 16)
    small, wide = a.to(tl.float8e4nv), a.to(tl.float8e5)
    out = put(out, (small, wide, a.to(tl.float16).to(tl.float8e4nv), a.to(tl.bfloat16).to(tl.float8e5)))
    out = put(out, (tl.abs(small), tl.abs(wide), a.to(tl.float16).to(tl.float8e5, "rtne")))
    put(out, (tl.where(a > 1, small, small), tl.where(a > 1, small, wide), tl.zeros((2,), tl.float8e4nv)))


@case(out=np.float32)
@triton.jit
def from_float8(out):
    bits, some = tl.arange(0, 256).to(tl.uint8), (tl.arange(0, 16) * 15 + 1).to(tl.uint8)
    out = put(out, (bits.to(tl.float8e4nv, bitcast=True), bits.to(tl.float8e5, bitcast=True)))
    small, wide = some.to(tl.float8e4nv, bitcast=True), some.to(tl.float8e5, bitcast=True)
    put(out, (small.to(tl.float16), small.to(tl.bfloat16), wide.to(tl.float16), wide.to(tl.bfloat16)))
