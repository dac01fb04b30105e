"""Mixtures of types that are rare, or whose result in Numba is a surprise."""

import math

import numpy as np
from numba import cuda, float32, float64, int8, int16, int32, uint8, uint16, uint32, uint64

from support import binary, c64, case, f32, f64, i64, put, scrambled, u64, unary

SINGLE = np.float32(0.3)
BYTE = np.uint8(200)
TOP = 0xFF00000000000000


@case(u64(5, 2**63 + 12345, 2**64 - 1), out=np.float64)
@unary
def uint64_beside_literals(a):
    arithmetic = a // 10, a % 10, a >> 1, a & 0xFF, a | 1, a ^ (a >> 33), a & TOP, (a & TOP) >> 56, a / 2, a**1
    return arithmetic + (a > 7, a == 2**64 - 1, a == 2**63 - 1, a < -1, abs(a), int(a), float(a), round(float(a >> 3)))


@case(i64(-128, 3, -32768), out=np.float64)
@unary
def narrow_integers(n):
    byte, short, unsigned = int8(n), int16(n), uint8(n)
    signs = abs(byte), abs(short), -byte, -short, -unsigned, ~unsigned, ~byte, +unsigned, -(n > 0)
    powers = (
        byte**2,
        unsigned**3,
        unsigned ** uint8(9),
        uint16(n) ** int8(2),
        byte >> 1,
        unsigned << 4,
        unsigned >> byte % 4,
    )
    return signs + powers + (BYTE + BYTE, BYTE - unsigned, BYTE // int8(-7), uint32(n) % int32(-7), byte / unsigned)


@case(i64(0, 1), f32(0.1, 0.1), out=np.float64)
@binary
def bools_as_numbers(n, x):
    p, q = n > 0, n >= 0
    ints = p // q, p % q, p / q, p << 3, 5 >> p, p & 3, p - uint8(2), uint32(0) - p, abs(p), max(p, q), 2**p
    return ints + (x * p / SINGLE, p * 0.1, float32(p), p == 1, p < 0.5, sum((p, q, q)))


@case(f32(0.1, 7.7), i64(2, 3), out=np.float64)
@binary
def math_of_mixed_types(x, n):
    roots = math.sqrt(int8(n)), math.sqrt(uint8(n)), math.sqrt(int32(n)), math.fabs(-n) / SINGLE
    signs = math.copysign(x, n) / SINGLE, math.copysign(x, int8(n)) / SINGLE, math.copysign(n, x) / SINGLE
    rests = math.fmod(x, n) / SINGLE, math.fmod(x, int16(n)) / SINGLE, math.fmod(n, int32(2)) / SINGLE
    fused = cuda.fma(x, x, 1.0), cuda.fma(x, x, n), cuda.fma(x, int8(n), x), cuda.selp(n > 2, x, SINGLE) / SINGLE
    extremes = max(x, int8(n)) / SINGLE, max(x, int32(n)) / SINGLE, max(x, float64(x)) / SINGLE, min(x, x, x) / SINGLE
    return roots + signs + rests + fused + extremes + (x // n, x % int8(n), math.isnan(n), sum((x, x, x)), round(n))


@case(f32(0.1, 7.7), i64(2, 3), out=np.float64, tolerance=1e-13)
@binary
def powers_of_mixed_types(x, n):
    return n**0.5, n**x, int32(n) ** x, math.pow(n, 2), math.pow(n, n), math.pow(float64(x), int32(n)), x ** uint8(n)


@case(i64(1, -1, 2, 10), out=np.float64)
@unary
def constant_negative_exponents(n):
    return n**-1, n**-2, float(n) ** -2, 10.0**-n


@case(i64(2**24 + 1, 2**53 + 1), out=np.bool_)
@unary
def integers_beside_floats(n):
    return n == float32(n), int32(n) == float32(int32(n)), n > float64(n), uint64(n) == float32(n), int16(n) == SINGLE


@case(f64(2.9, -1.5, 4), out=np.float64)
@unary
def unusual_ranges(x):
    n, floats, mixed, down = int(x), 0, 0, 0
    for k in range(x):
        floats += k + 1
    for k in range(n, uint32(5)):
        mixed += k
    for k in range(uint32(5), 0, -2):
        down += k
    for small in range(int8(n), int16(6)):
        pass
    return floats, mixed, down, len(range(n, 9, 2)), cuda.clz(small)


@case(scrambled(5, np.uint8) + np.uint8(150), f32(0.1, 0.2, 0.7), block=1, out=np.float64)
@cuda.jit
def sums_of_arrays(bytes_, singles, out):
    put(out[0], (bytes_.sum(), bytes_.sum() - uint8(255) * uint8(255), singles.sum(), singles[::-2].sum()))


@case(c64(0.5 + 2j, -3), out=np.complex128)
@unary
def complex_beside_reals(z):
    return z * 2, z / 2, 2 - z, z / float32(4), z == -3, z**0, z.real.imag, z.real.conjugate()
