"""A kernel for each function under test, from two arrays of arguments to two of results."""

import cmath
import math

import numpy as np
from numba import cuda
from numba.cuda import libdevice


def elementwise(function):
    @cuda.jit
    def kernel(x, y, first, second):
        i = cuda.grid(1)
        if i < len(x):
            first[i], second[i] = function(x[i], y[i])

    return kernel


def unary(function):
    return elementwise(lambda x, y: (function(x), 0))


def binary(function):
    return elementwise(lambda x, y: (function(x, y), 0))


def two_valued(function):
    return elementwise(lambda x, y: function(x))


def complex_valued(function):
    def parts(x, y):
        z = function(x, y)
        return z.real, z.imag

    return elementwise(parts)


def on_the_plane(function):
    return complex_valued(lambda x, y: function(complex(x, y)))


def by_width(single, double):
    return lambda *arguments: single(*arguments) if arguments[0].dtype == np.float32 else double(*arguments)


exp = unary(math.exp)
exp2 = unary(math.exp2)
expm1 = unary(math.expm1)
log = unary(math.log)
log2 = unary(math.log2)
log10 = unary(math.log10)
log1p = unary(math.log1p)
sin = unary(math.sin)
cos = unary(math.cos)
tan = unary(math.tan)
asin = unary(math.asin)
acos = unary(math.acos)
atan = unary(math.atan)
sinh = unary(math.sinh)
cosh = unary(math.cosh)
tanh = unary(math.tanh)
asinh = unary(math.asinh)
acosh = unary(math.acosh)
atanh = unary(math.atanh)
erf = unary(math.erf)
erfc = unary(math.erfc)
gamma = unary(math.gamma)
lgamma = unary(math.lgamma)
degrees = unary(math.degrees)
radians = unary(math.radians)
cbrt = unary(cuda.cbrt)
pow = binary(math.pow)
hypot = binary(math.hypot)
atan2 = binary(math.atan2)
fmod = binary(math.fmod)
remainder = binary(math.remainder)
nextafter = binary(math.nextafter)
ldexp = binary(lambda x, n: math.ldexp(x, np.int32(n)))
frexp = two_valued(math.frexp)
modf = two_valued(math.modf)

exp10 = unary(by_width(libdevice.exp10f, libdevice.exp10))
rsqrt = unary(by_width(libdevice.rsqrtf, libdevice.rsqrt))
sinpi = unary(by_width(libdevice.sinpif, libdevice.sinpi))
cospi = unary(by_width(libdevice.cospif, libdevice.cospi))
erfcx = unary(by_width(libdevice.erfcxf, libdevice.erfcx))
normcdf = unary(by_width(libdevice.normcdff, libdevice.normcdf))
erfinv = unary(by_width(libdevice.erfinvf, libdevice.erfinv))
erfcinv = unary(by_width(libdevice.erfcinvf, libdevice.erfcinv))
normcdfinv = unary(by_width(libdevice.normcdfinvf, libdevice.normcdfinv))
round_away = unary(by_width(libdevice.roundf, libdevice.round))
fdim = binary(by_width(libdevice.fdimf, libdevice.fdim))
sincos = two_valued(by_width(libdevice.sincosf, libdevice.sincos))

floordiv = binary(lambda x, y: x // y)
modulo = binary(lambda x, y: x % y)
round_digits = binary(lambda x, n: round(x, int(n)))

complex_exp = on_the_plane(cmath.exp)
complex_log = on_the_plane(cmath.log)
complex_log10 = on_the_plane(cmath.log10)
complex_sqrt = on_the_plane(cmath.sqrt)
complex_sin = on_the_plane(cmath.sin)
complex_cos = on_the_plane(cmath.cos)
complex_tan = on_the_plane(cmath.tan)
complex_sinh = on_the_plane(cmath.sinh)
complex_cosh = on_the_plane(cmath.cosh)
complex_tanh = on_the_plane(cmath.tanh)
complex_asin = on_the_plane(cmath.asin)
complex_acos = on_the_plane(cmath.acos)
complex_atan = on_the_plane(cmath.atan)
complex_asinh = on_the_plane(cmath.asinh)
complex_acosh = on_the_plane(cmath.acosh)
complex_atanh = on_the_plane(cmath.atanh)
rect = complex_valued(cmath.rect)
polar = elementwise(lambda x, y: cmath.polar(complex(x, y)))
