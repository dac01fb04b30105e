"""The arithmetic of floats, and the functions of `tl.math`."""

import numpy as np
import triton
import triton.language as tl

from support import INF, NAN, case, f32, f64, put, vector

LEFT = f64(0.1, -7.5, 7.5, 0.0, -0.0, NAN, 2.5, INF, -INF, 60000, 1e-6, 1 / 3, -1e-3, 1025.5, 3, NAN)
RIGHT = f64(0.3, 2, -2, -0.0, 0.0, 1, NAN, INF, 5, 7000, 3e-3, 3, 0.7, 0.4, 3, NAN)
ORDINARY = f64(0.1, 0.5, 1, 2.5, 9.75, 1e-3, 37, 0.9)
SPECIAL = f32(0.0, -0.0, INF, -INF, NAN, 0.0, INF, NAN)


@triton.jit
def exact(a, b):
    operators = a + b, a - b, a * b, -a, tl.abs(a), a < b, a != b, tl.fma(a, a, b)
    return operators + (tl.minimum(a, b), tl.maximum(a, b), tl.maximum(a, b, tl.PropagateNan.ALL))


@case(LEFT, RIGHT, out=np.float32)
@triton.jit
def operators(x, y, out):
    a, b = vector(x, 16).to(tl.float32), vector(y, 16).to(tl.float32)
    out = put(out, exact(a, b))
    out = put(out, exact(a.to(tl.float16), b.to(tl.float16)))
    out = put(out, exact(a.to(tl.bfloat16), b.to(tl.bfloat16)))
    out = put(out, (a <= b, a > b, a >= b, a == b, tl.div_rn(a, b), tl.sqrt_rn(a), a.floor(), a.ceil()))
    out = put(out, (tl.minimum(a, b, propagate_nan=tl.PropagateNan.ALL), tl.clamp(a, -1, 2.5), min(a, 1), max(a, b)))
    put(out, (tl.clamp(a, -2.0, 2.0, tl.PropagateNan.ALL), tl.clamp(a, -tl.abs(b) - 1, 4), tl.where(a < b, a, 0)))


@case(LEFT, RIGHT, out=np.float64)
@triton.jit
def float64(x, y, out):
    a, b = vector(x, 16), vector(y, 16)
    put(out, exact(a, b) + (a / b, tl.sqrt(a), tl.floor(a), tl.ceil(a), tl.clamp(a, 0.1, 3.0), a * 0.1, a < 0.1))


@case(f32(0.1, 1 / 3, 1e-20, 4097, 0.7, -1.1, 3e38, 1e-39), f32(10, 3, 1e-20, 4097, 1.3, 0.9, 2, 0.5), out=np.float32)
@triton.jit
def products_fuse_into_sums(x, y, out):
    a, b = vector(x, 8), vector(y, 8)
    half, brain = a.to(tl.float16), a.to(tl.bfloat16)
    out = put(out, (a * b - 1, 1 - a * 3, a * a + b, -(a * 7) + b, a + a, b * 1e-39 * 1.0))
    put(out, (half * b.to(tl.float16) - 1, brain * b.to(tl.bfloat16) - 1, 1 - half * 3))


@case(f32(7.5, -7.5, 7.5, -7.5, 6, -6, 0.25, 1e10), f32(2, 0.1, -2, -2, 3, 3, INF, 0.7), out=np.float64)
@triton.jit
def remainders_truncate(x, y, out):
    a, b = vector(x, 8), vector(y, 8)
    put(out, (a % b, a.to(tl.float64) % b, a.to(tl.float16) % b.to(tl.float16), a % 2, 9 % b, tl.arange(0, 8) % b))


@case(LEFT, RIGHT, out=np.float32, tolerance=3e-7)
@triton.jit
def division(x, y, out):
    a, b = vector(x, 16).to(tl.float32), vector(y, 16).to(tl.float32)
    half, whole = a.to(tl.float16), tl.arange(0, 16) - 5
    out = put(out, (a / b, 1 / a, a / 3, tl.fdiv(a, b), tl.fdiv(a, b, ieee_rounding=True), half / b.to(tl.float16)))
    put(out, (half / 3, a.to(tl.bfloat16) / 3.0, whole / 3, whole.to(tl.int64) / whole, whole.to(tl.uint8) / 7))


@triton.jit
def functions(x):
    powers = tl.exp(x), tl.exp2(x), tl.log(x), tl.log2(x), tl.sqrt(x), tl.rsqrt(x)
    return powers + (tl.sin(x), tl.cos(x), tl.erf(x), tl.sigmoid(x))


@case(ORDINARY, out=np.float32, tolerance=5e-7)
@triton.jit
def math_float32(x, out):
    a = vector(x, 8).to(tl.float32)
    out = put(out, functions(a))
    put(out, ((-a).exp(), a.sigmoid(), tl.math.exp2(-a), tl.math.rsqrt(a + 1), tl.exp(1.5), tl.sqrt(2.0)))


@case(ORDINARY, out=np.float64, tolerance=1e-15)
@triton.jit
def math_float64(x, out):
    put(out, functions(vector(x, 8)))


@case(SPECIAL, out=np.float32)
@triton.jit
def math_of_special_values(x, out):
    put(out, functions(vector(x, 8)))


@triton.jit
def approximate(instruction: tl.constexpr, x):
    return tl.inline_asm_elementwise(instruction, "=f,f", [x], tl.float32, is_pure=True, pack=1)


@case(f32(0.1, 0.5, 1, 2.5), out=np.float32, tolerance=2e-5)
@triton.jit
def inline_assembly(x, out):
    a = vector(x, 4)
    out = put(out, (approximate("tanh.approx.f32 $0, $1;", a), approximate("ex2.approx.ftz.f32 $0, $1;", a)))
    out = put(out, (approximate("lg2.approx.f32 $0, $1;", a), approximate("rcp.approx.ftz.f32 $0, $1;", a)))
    out = put(out, (approximate("sin.approx.f32 $0, $1;", a), approximate("cos.approx.f32 $0, $1;", a)))
    put(out, (approximate("sqrt.approx.f32 $0, $1;", a), approximate("rsqrt.approx.f32 $0, $1;", a)))
