"""The functions of libdevice that round in a given direction."""

import numpy as np
import triton
import triton.language as tl
from triton.language.extra import libdevice as lib

from support import INF, case, f32, f64, i64, put, vector

SINGLES = f32(0.1, -0.1, 1, 4, 3e38, -3e38, INF, 1e-15), f32(0.7, 3, 1e-20, -4, 8e37, 0.3, 2, -3e-15)
DOUBLES = (
    f64(0.1, -0.1, 1, 4, 1.7e308, -1.7e308, INF, 1e-160, 5e-324, -3e-310, 1e-200, 0.0, 1e200, 1 / 3, 2e-308, 1),
    f64(0.7, 3, 1e-200, -4, 1e308, 0.3, 2, -3e-160, 0.3, 7, 1e-200, -0.0, 1e-300, 3, 1e10, 0.0),
)
WHOLE = i64(0, -1, 2**24 + 1, -(2**24) - 3, 2**31 - 1, 2**53 + 1, -(2**60) - 1, 2**63 - 1)


@triton.jit
def directed(a, b):
    sums = lib.add_rd(a, b), lib.add_ru(a, b), lib.add_rz(a, b), lib.sub_rd(a, b), lib.sub_ru(a, b), lib.sub_rz(a, b)
    products = lib.mul_rd(a, b), lib.mul_ru(a, b), lib.mul_rz(a, b)
    quotients = lib.div_rd(a, b), lib.div_ru(a, b), lib.div_rz(a, b), lib.rcp_rd(b), lib.rcp_ru(b), lib.rcp_rz(b)
    fused = lib.fma_rd(a, b, a), lib.fma_ru(a, a, b), lib.fma_rz(a, b, -b)
    return sums + products + quotients + fused + (lib.sqrt_rd(a), lib.sqrt_ru(a), lib.sqrt_rz(a))


@case(*SINGLES, out=np.float32)
@triton.jit
def float32(x, y, out):
    put(out, directed(vector(x, 8), vector(y, 8)) + (lib.rsqrt_rn(vector(x, 8)),))


@case(*DOUBLES, out=np.float64)
@triton.jit
def float64(x, y, out):
    put(out, directed(vector(x, 16), vector(y, 16)))


@case(f64(0.1, -0.1, 1, 1e39, -1e39, 1 + 2**-40, -INF, -0.0), WHOLE, out=np.float64)
@triton.jit
def conversions(x, y, out):
    a, wide = vector(x, 8), vector(y, 8)
    word, uword, ulong = wide.to(tl.int32), wide.to(tl.uint32), wide.to(tl.uint64)
    out = put(out, (lib.double2float_rn(a), lib.double2float_rd(a), lib.double2float_ru(a), lib.double2float_rz(a)))
    out = put(out, (lib.int2float_rn(word), lib.int2float_rd(word), lib.int2float_rz(word), lib.uint2float_ru(uword)))
    out = put(out, (lib.ll2float_ru(wide), lib.ll2float_rz(wide), lib.ull2float_rd(ulong), lib.ull2float_rn(ulong)))
    out = put(out, (lib.ll2double_rd(wide), lib.ll2double_rn(wide), lib.ull2double_ru(ulong), lib.ull2double_rz(ulong)))
    put(out, (lib.int2double_rn(word), lib.uint2double_rn(uword)))
