"""The functions of libdevice that approximate."""

import numpy as np
import triton
import triton.language as tl
from triton.language.extra import libdevice as lib

from support import INF, NAN, case, f32, f64, put, vector

ARGUMENTS = f64(0.3, -0.8, 1.75, 6.5)
FAR = f64(0.0, 1e-3, 0.9, -2.5, 7.3, 19, 26.5, 300.25, 1e6, -40, INF, NAN, 2.404825557695773, 12, 1e-20, 60)


@triton.jit
def functions(a, b):
    powers = lib.exp(a), lib.exp2(a), lib.exp10(a), lib.expm1(a), lib.pow(b, a), lib.pow(a, tl.arange(0, 4) - 1)
    logarithms = lib.log(a), lib.log2(a), lib.log10(a), lib.log1p(a), lib.lgamma(a), lib.tgamma(a)
    roots = lib.sqrt(a), lib.rsqrt(a), lib.cbrt(a), lib.rcbrt(a), lib.hypot(a, b), lib.rhypot(a, b)
    norms = lib.norm3d(a, b, a), lib.rnorm3d(a, b, b), lib.norm4d(a, b, a, b), lib.rnorm4d(a, a, a, b)
    circular = lib.sin(a), lib.cos(a), lib.tan(a), lib.sinpi(a), lib.cospi(a)
    angles = lib.asin(a), lib.acos(a), lib.atan(a), lib.atan2(a, b)
    hyperbolic = lib.sinh(a), lib.cosh(a), lib.tanh(a), lib.asinh(a), lib.acosh(a), lib.atanh(a)
    errors = lib.erf(a), lib.erfc(a), lib.erfcx(a), lib.erfinv(a), lib.erfcinv(a), lib.normcdf(a), lib.normcdfinv(a)
    return powers + logarithms + roots + norms + circular + angles + hyperbolic + errors


@case(ARGUMENTS, out=np.float32, tolerance=1e-6)
@triton.jit
def float32(x, out):
    a = vector(x, 4).to(tl.float32)
    put(out, functions(a, a + 1))


@case(ARGUMENTS, out=np.float64, tolerance=2e-15)
@triton.jit
def float64(x, out):
    a = vector(x, 4)
    put(out, functions(a, a + 1))


@case(f32(0.3, -0.8, 1.25, 2.5), out=np.float32, tolerance=4e-6)
@triton.jit
def fast(x, out):
    a = vector(x, 4)
    out = put(out, (lib.fast_sinf(a), lib.fast_cosf(a), lib.fast_tanf(a), lib.fast_expf(a), lib.fast_exp10f(a)))
    out = put(out, (lib.fast_logf(a), lib.fast_log2f(a), lib.fast_log10f(a), lib.fast_powf(a + 1, a)))
    put(out, (lib.fast_dividef(a, a + 1), lib.rcp64h(a.to(tl.float64))))


@triton.jit
def bessel(a):
    order = tl.arange(0, a.numel) * 3 % 7
    cylinders = lib.j0(a), lib.j1(a), lib.y0(a), lib.y1(a), lib.jn(order, a), lib.yn(order, a)
    return cylinders + (lib.cyl_bessel_i0(a), lib.cyl_bessel_i1(a))


@case(FAR, out=np.float64, tolerance=1e-11)
@triton.jit
def bessel_float64(x, out):
    put(out, bessel(vector(x, 16)))


@case(f32(0.9, -2.5, 7.3, 19), out=np.float32, tolerance=4e-6)
@triton.jit
def bessel_float32(x, out):
    a = vector(x, 4)
    put(out, (lib.j1(a), lib.y0(a), lib.cyl_bessel_i0(a)))
