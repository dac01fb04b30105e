"""Floats under Numba's promotion. Results are stored as float64, whose digits show the type that they had."""

import math

import numpy as np
from numba import cuda, float32, float64, int8, int16, int32, uint8, uint16, uint32, uint64

from support import binary, case, f32, f64, i64, pairs, put, unary

SPECIAL = (0.0, -0.0, 0.1, -3.5, np.inf, np.nan)
HALVES = f64(0.5, 1.5, 2.5, -0.5, -1.5, -2.7, 0.49999999999999994, 1e15 + 0.5)
SINGLE = np.float32(0.3)
DOUBLE = 0.3


def ieee(a, b):
    return a + b, a - b, a * b, a / b, -a, abs(a), math.sqrt(a), a < b, a <= b, a == b, a != b, not a < b, bool(a)


ieee_float32 = case(*pairs(f32(*SPECIAL, 1e-40), f32(0.0, 0.3, -np.inf, np.nan)), out=np.float32)(binary(ieee))
ieee_float64 = case(*pairs(f64(*SPECIAL, 1e-310), f64(0.0, 0.3, -np.inf, np.nan)), out=np.float64)(binary(ieee))


def flooring(a, b):
    return (a // b, a % b, math.fmod(a, b)) + divmod(a, b)


flooring_float32 = case(*pairs(f32(7.5, -7.5, 6, 1, 1000.25), f32(2, -2, 0.1)), out=np.float32)(binary(flooring))
flooring_float64 = case(*pairs(f64(7.5, -7.5, 6, 1, 1000.25), f64(2, -2, 0.1)), out=np.float64)(binary(flooring))


@case(*pairs(f64(1.5, -np.inf, np.nan), f64(0.1, np.nan)), out=np.float64)
@binary
def extremes_ignore_nan(a, b):
    x, y = float32(a), float32(b)
    # Numba ignores a NaN only beside one other float, and chalco always does.
    others = (a, a) if math.isnan(a) else (min(a, b, 1.0), max(x, 0) / 7)
    return (min(a, b), max(a, b), min(x, y), max(x, y)) + others + (max(x, float32(0)) / float32(7),)


@case(HALVES, out=np.float64)
@unary
def rounding(x):
    y = float32(x)
    whole = round(x), round(y), int(x), int(y), math.floor(x), math.ceil(x), math.trunc(x), math.floor(y), math.ceil(y)
    return whole + (math.floor(y) / float32(3), round(y) / float32(3))


@case(f64(2.675, -1234.5678, 0.125), i64(2, -2, 2), out=np.float64)
@binary
def rounding_to_digits(x, digits):
    return round(x, digits), round(x, 1), round(float32(x), 1)


@case(f32(0.1, -1234.567), i64(3, 77), out=np.float64)
@binary
def float32_widens(x, n):
    literals = x / 3, x / 3.0, x * math.pi, x + DOUBLE, x * SINGLE, x / float32(3), float(x) / SINGLE, float(n) / SINGLE
    small = x / int8(n), x / uint8(n), x / int16(n), x / uint16(n), x + (n > 0)
    return literals + small + (x / int32(n), x / uint32(n), x / n, x / uint64(n), x == 0.1, x == float32(0.1), x > 0.1)


@case(*pairs(f32(1.1, -0.7), i64(0, 3, -2)), out=np.float64)
@binary
def integer_exponents(x, n):
    return x**2, x**3, x**-1, x**n, x ** int32(n), float64(x) ** n, float64(x) ** 5, 2.0**n, pow(x, 2)


@case(f32(1.1, 30.7), out=np.float64, tolerance=1e-14)
@unary
def float_exponents_widen(x):
    return x**0.5, math.pow(x, 2), math.pow(x, 2.5), 2**x, x**-1.5


@case(f32(0.1, 2), i64(2, 7), out=np.float64)
@binary
def math_keeps_float32(x, n):
    kept = math.sqrt(x), math.fabs(x) / SINGLE, math.copysign(x, -x) / SINGLE, cuda.fma(x, x, x), math.fmod(x, SINGLE)
    parts = math.frexp(x) + math.modf(x + SINGLE) + (math.ldexp(x, int32(n)), math.nextafter(x, SINGLE))
    return kept + parts + (math.sqrt(n), math.copysign(x, -1.0) / SINGLE, math.floor(n) / SINGLE)


@case(f64(*SPECIAL), out=np.bool_)
@unary
def classification(x):
    y = float32(x)
    return math.isnan(x), math.isinf(x), math.isfinite(x), math.isnan(y), math.isinf(y), math.isfinite(y), np.isnan(x)


@case(f64(0.25, 0.8), out=np.float64, tolerance=1e-14)
@unary
def math_functions(x):
    circular = math.sin(x), math.cos(x), math.tan(x), math.asin(x), math.acos(x), math.atan(x), math.atan2(x, -2.0)
    hyperbolic = math.sinh(x), math.cosh(x), math.tanh(x), math.asinh(x), math.acosh(x + 1), math.atanh(x)
    powers = math.exp(x), math.expm1(x), math.log(x), math.log2(x), math.log10(x), math.log1p(x), cuda.cbrt(x)
    special = math.erf(x), math.erfc(x), math.gamma(x), math.lgamma(x), math.hypot(x, 2.0), math.remainder(x, 0.3)
    return circular + hyperbolic + powers + special + (math.degrees(x), math.radians(x), math.e, math.inf, np.pi)


@case(f64(0.25, 0.8), out=np.float64, tolerance=1e-14)
@unary
def numpy_functions(x):
    circular = np.sin(x), np.cos(x), np.tan(x), np.arcsin(x), np.arccos(x), np.arctan(x), np.arctan2(x, -2.0)
    hyperbolic = np.sinh(x), np.cosh(x), np.tanh(x), np.arcsinh(x), np.arccosh(x + 1), np.arctanh(x)
    return circular + hyperbolic + (np.log(x), np.log2(x), np.log10(x), np.hypot(x, 2.0), np.rad2deg(x), np.deg2rad(x))


@case(*pairs(f64(1, 6, np.nan), f64(3, 6)), out=np.float64)
@binary
def numpy_comparisons(a, b):
    extremes = np.maximum(a, b), np.minimum(a, b), np.fmax(a, b), np.fmin(a, b)
    order = np.greater(a, b), np.less_equal(a, b), np.equal(a, b), np.not_equal(a, b)
    logic = np.logical_and(a > 1, b > 3), np.logical_or(a > 1, b > 3), np.logical_xor(a > 1, b > 3)
    m, n = int32(b), int32(b + 7)
    return extremes + order + logic + (np.bitwise_and(m, n), np.bitwise_or(m, n), np.bitwise_xor(m, n), np.invert(m))


@case(i64(2**24 + 1, -(2**53) - 1, 2**62 + 2**38 + 1, -1), out=np.float64)
@unary
def integers_round_to_nearest(n):
    return float32(n), float64(n), float32(uint64(n)), float64(uint64(n)), float32(uint32(n)), float32(float64(n))


@cuda.jit(device=True)
def either(first, a, b):
    if first:
        chosen = a
    else:
        chosen = b
    return chosen


@case(i64(0, 1), i64(2**24 + 1, 2**24 + 1), out=np.float64)
@binary
def joins_unify(first, n):
    floats = either(first, int32(n), SINGLE), either(first, int16(n), SINGLE) / float32(7), either(first, SINGLE, 0.7)
    ints = either(first, int32(-n), uint32(-n)), either(first, int8(-n), uint8(-n)), either(first, first > 0, n)
    return floats + ints + (either(first, n << 30 | 1, uint64(n << 30 | 1)) % 2, (n if first else SINGLE) / float32(7))


@case(f32(0.1, 0.2, 0.7, 1e-3), block=1, out=np.float64)
@cuda.jit
def accumulators(x, out):
    from_int, from_float, single, word, counter = 0, 0.0, float32(0), int32(2**31 - 2), uint64(len(x))
    for item in x:
        from_int += item
        from_float += item
        single += item
        word += int32(1)
        counter -= 2
    put(out[0], (from_int, from_float, single, word, counter))


@case(f32(0.1, 7.7), out=np.float64)
@unary
def variables_change_type(x):
    v = int(x)
    first = v // 2
    v = x
    second = v / float32(3)
    v = v / 3
    ignored: float32 = v
    return first, second, v, ignored


@case(f32(0.25, 0.8, 3), out=np.float32, tolerance=1e-5)
@cuda.jit(fastmath=True)
def fastmath_is_close(a, out):
    x = a[cuda.grid(1)]
    rough = math.sin(x), math.cos(x), math.tan(x), math.exp(x), math.log(x), math.log2(x), math.log10(x)
    put(out[cuda.grid(1)], rough + (math.sqrt(x), math.pow(x, SINGLE), SINGLE / x))
