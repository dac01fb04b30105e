"""16-bit floats."""

import numpy as np
from numba import cuda, float32
from numba.cuda import fp16
from numba.cuda.types import bfloat16, float16

from support import binary, case, f32, f64, pairs, unary

LEFT, RIGHT = np.array([0.1, -3.5, 60000, 1e-6], np.float16), np.array([0.3, 7000], np.float16)


@case(*pairs(LEFT, RIGHT), out=np.float16)
@binary
def arithmetic(a, b):
    operators = a + b, a - b, a * b, -a, abs(a), a < b, a == b
    named = fp16.hadd(a, b), fp16.hsub(a, b), fp16.hmul(a, b), fp16.hfma(a, b, a), fp16.hneg(a), fp16.habs(a)
    tests = fp16.heq(a, b), fp16.hne(a, b), fp16.hlt(a, b), fp16.hle(a, b), fp16.hgt(a, b), fp16.hge(a, b)
    whole = fp16.hfloor(a), fp16.hceil(a), fp16.hrint(a), fp16.htrunc(a)
    return operators + named + tests + whole + (fp16.hmin(a, b), fp16.hmax(a, b))


@case(np.array([0.25, 0.8, 3], np.float16), out=np.float16, tolerance=2e-3)
@unary
def functions(x):
    powers = fp16.hexp(x), fp16.hexp2(x), fp16.hexp10(x), fp16.hlog(x), fp16.hlog2(x), fp16.hlog10(x)
    quotients = fp16.hrsqrt(x), fp16.hrcp(x), fp16.hdiv(x, float16(3)), x / float16(3)
    return powers + quotients + (fp16.hsin(x), fp16.hcos(x), fp16.hsqrt(x))


@case(f64(0.1, 2049, 2051, 2049.0000001, 65519, 65520, -3e-8, np.nan), out=np.float64)
@unary
def conversions(x):
    half = float16(x)
    return half, float16(float32(x)), half * float32(0.3), half * 0.3


@case(*pairs(f32(0.1, -257, 259, 3e38), f32(0.3, 7000)), out=np.float32)
@binary
def brain_floats(x, y):
    a, b = bfloat16(x), bfloat16(y)
    return float32(a), float32(a + b), float32(a - b), float32(a * b), float32(-a), a < b, a == b


@case(LEFT)
@cuda.jit
def in_shared_memory(a):
    shared = cuda.shared.array(4, float16)
    shared[cuda.threadIdx.x] = a[cuda.threadIdx.x]
    cuda.syncthreads()
    a[cuda.threadIdx.x] = shared[3 - cuda.threadIdx.x]
