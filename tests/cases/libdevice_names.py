"""The common names of libdevice. The accuracy of the functions is measured elsewhere."""

import numpy as np
from numba import int32, uint32
from numba.cuda import libdevice as lib

from support import binary, case, f32, f64, i64, pairs, unary


@case(f32(0.25, 0.8), out=np.float32, tolerance=1e-6)
@unary
def single(x):
    circular = lib.sinf(x), lib.cosf(x), lib.tanf(x), lib.asinf(x), lib.acosf(x), lib.atanf(x), lib.atan2f(x, 2)
    hyperbolic = lib.sinhf(x), lib.coshf(x), lib.tanhf(x), lib.asinhf(x), lib.acoshf(x + 1), lib.atanhf(x)
    powers = lib.expf(x), lib.exp2f(x), lib.exp10f(x), lib.expm1f(x), lib.powf(x, 1.5), lib.cbrtf(x), lib.rsqrtf(x)
    logs = lib.logf(x), lib.log2f(x), lib.log10f(x), lib.log1pf(x), lib.lgammaf(x), lib.tgammaf(x), lib.hypotf(x, 2)
    errors = lib.erff(x), lib.erfcf(x), lib.erfinvf(x), lib.erfcinvf(x), lib.erfcxf(x), lib.normcdff(x)
    turns = lib.sinpif(x), lib.cospif(x), lib.normcdfinvf(x)
    return circular + hyperbolic + powers + logs + errors + turns + lib.sincosf(x)


@case(f64(0.25, 0.8), out=np.float64, tolerance=1e-14)
@unary
def double(x):
    powers = lib.exp(x), lib.exp2(x), lib.exp10(x), lib.pow(x, 1.5), lib.log(x), lib.rsqrt(x), lib.tgamma(x)
    errors = lib.erf(x), lib.erfinv(x), lib.erfcinv(x), lib.erfcx(x), lib.normcdf(x), lib.normcdfinv(x)
    return powers + errors + (lib.sinpi(x), lib.cospi(x)) + lib.sincos(x)


@case(f32(0.25, 0.8), out=np.float32, tolerance=1e-5)
@unary
def fast(x):
    circular = lib.fast_sinf(x), lib.fast_cosf(x), lib.fast_tanf(x), lib.fast_fdividef(x, 3)
    powers = lib.fast_expf(x), lib.fast_exp10f(x), lib.fast_powf(x, 1.5)
    return circular + powers + (lib.fast_logf(x), lib.fast_log2f(x), lib.fast_log10f(x))


@case(f64(2.5, -0.5, 0.1, -7.75), out=np.float64)
@unary
def exact(x):
    whole = lib.round(x), lib.roundf(x), lib.rint(x), lib.nearbyintf(x), lib.floorf(x), lib.ceil(x), lib.truncf(x)
    two = lib.fminf(x, 0.3), lib.fmax(x, 0.3), lib.fdim(x, 0.3), lib.copysignf(0.3, x), lib.fmodf(x, 2), lib.ldexp(x, 3)
    rounded = lib.fadd_rn(x, 0.3), lib.fmul_rn(x, 0.3), lib.fdiv_rn(x, 0.3), lib.dmul_rn(x, 0.3), lib.frcp_rn(x)
    other = lib.fmaf(x, x, 0.3), lib.saturatef(x), lib.fabsf(x), lib.sqrtf(abs(x)), lib.isnanf(x), lib.finitef(x)
    return whole + two + rounded + other + lib.frexp(x) + lib.modff(x)


@case(f64(2.5, -0.5, 3.5, -7.75, 1e30, np.nan), out=np.int64)
@unary
def conversions(x):
    single = lib.float2int_rn(x), lib.float2int_rz(x), lib.float2int_rd(x), lib.float2int_ru(x), lib.float2uint_rn(x)
    number = x if x == x else 0.0
    double = lib.double2int_rn(number), lib.double2int_rd(number), lib.double2ll_rz(number), lib.float2ll_rn(number)
    bits = lib.float_as_int(number), lib.double_as_longlong(number)
    return single + double + bits + (lib.int_as_float(bits[0]) == number, lib.longlong_as_double(bits[1]) == number)


@case(*pairs(i64(0, -96, 0x123456789ABCDEF0), i64(7, -(2**40) - 5)), out=np.int64)
@binary
def integer(a, b):
    m, n = int32(a), int32(b)
    bits = lib.popc(m), lib.popcll(a), lib.clz(m), lib.clzll(a), lib.ffs(m), lib.ffsll(a), lib.brev(m), lib.brevll(a)
    extremes = lib.min(m, n), lib.max(m, n), lib.umin(m, n), lib.llmax(a, b), lib.ullmax(a, b), lib.abs(m), lib.llabs(a)
    return bits + extremes + (lib.mulhi(m, n), uint32(lib.umulhi(m, n)), lib.mul64hi(a, b), lib.umul64hi(a, b))
