"""The functions of libdevice that have one right result."""

import numpy as np
import triton
import triton.language as tl
from triton.language.extra import libdevice as lib

from support import INF, NAN, case, f64, i64, put, vector

LEFT, RIGHT = f64(2.5, -3.5, 0.1, -0.0, 1e10, -INF, NAN, 0.5), f64(2, 0.3, -7, 1, 3, 2, 1, -0.0)
WHOLE, OTHERS = (
    i64(0, 1, -1, 0x12345678, -(2**31), 2**40 + 2**23, 2**24 + 1, 96),
    i64(5, -8, -1, 2**31 - 1, 3, 77, 9, 0x4170),
)


@case(WHOLE, OTHERS, out=np.int64)
@triton.jit
def of_integers(x, y, out):
    wide, b = vector(x, 8), vector(y, 8).to(tl.int32)
    a = wide.to(tl.int32)
    u, v = a.to(tl.uint32), b.to(tl.uint32)
    out = put(out, (lib.clz(a), lib.popc(a), lib.brev(a), lib.ffs(a), lib.abs(a), lib.byte_perm(a, b, b & 0x7777)))
    out = put(out, (lib.clz(wide), lib.popc(wide), lib.brev(wide), lib.ffs(wide), lib.mulhi(wide, wide << 20)))
    out = put(out, (lib.mulhi(a, b), lib.mul24(a, b), lib.hadd(a, b), lib.rhadd(a, b), lib.sad(a, b, v)))
    put(out, (lib.mulhi(u, v), lib.mul24(u, v), lib.hadd(u, v), lib.rhadd(u, v), lib.sad(u, v, v)))


@triton.jit
def exact(a, b):
    whole = lib.floor(a), lib.ceil(a), lib.trunc(a), lib.rint(a), lib.nearbyint(a), lib.round(a)
    signs = lib.abs(a), lib.copysign(b, b - 2), lib.signbit(b) != 0, lib.isnan(a), lib.isinf(a), lib.fdim(a, b)
    nearest = lib.add_rn(a, b), lib.sub_rn(a, b), lib.mul_rn(a, b), lib.div_rn(a, b), lib.rcp_rn(a), lib.sqrt_rn(a)
    rests = lib.fma(a, b, a), lib.fma_rn(a, a, b), lib.fmod(a, b), lib.remainder(a, b), lib.nextafter(b + 4, a)
    power = tl.arange(0, 8) * 5 - 9
    return whole + signs + nearest + rests + (lib.ldexp(a, power), lib.scalbn(b, power), lib.logb(a), lib.ilogb(a))


@case(LEFT, RIGHT, out=np.float64)
@triton.jit
def of_floats(x, y, out):
    a, b = vector(x, 8), vector(y, 8)
    single = a.to(tl.float32)
    out = put(out, exact(single, b.to(tl.float32)) + exact(a, b))
    put(out, (lib.saturatef(single), lib.finitef(single), lib.isfinited(a), lib.signbit(single), lib.signbit(b)))


@case(f64(2.5, -3.5, 0.1, -0.5, 1e10, 3e9, -1e30, 1.5), WHOLE, out=np.int64)
@triton.jit
def to_integers(x, y, out):
    a, wide = vector(x, 8), vector(y, 8)
    b, word = a.to(tl.float32), wide.to(tl.int32)
    out = put(out, (lib.float2int_rn(b), lib.float2int_rz(b), lib.float2int_rd(b), lib.float2int_ru(b)))
    out = put(out, (lib.float2uint_rn(b), lib.float2uint_ru(b), lib.float2ll_rd(b), lib.float2ull_rz(b)))
    out = put(out, (lib.double2int_rn(a), lib.double2uint_rd(a), lib.double2ll_ru(a), lib.double2ull_rn(a)))
    out = put(
        out, (lib.llrint(a), lib.llrint(b), lib.llround(a), lib.llround(b), lib.double2hiint(a), lib.double2loint(a))
    )
    out = put(out, (lib.float_as_int(b), lib.float_as_uint(b), lib.double_as_longlong(a)))
    singles = lib.int_as_float(word).to(tl.int32, bitcast=True), lib.uint_as_float(word.to(tl.uint32)) > 1e-30
    doubles = lib.longlong_as_double(wide), lib.hiloint2double(word, word + 1)
    put(out, singles + (doubles[0].to(tl.int64, bitcast=True), doubles[1].to(tl.int64, bitcast=True)))
