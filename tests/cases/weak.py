"""Weak promotion, recorded from CPython: its own integers and floats, and NumPy 2's float32."""

import numpy as np
from numba import cuda

from support import binary, c64, case, f32, f64, i32, i64, pairs, put, u32, u64, unary

GAIN = 0.3


@case(f32(0.1, -1234.567), i64(3, 77), out=np.float64)
@binary
def python_numbers_keep_float32(x, n):
    literals = x * 0.3, x / 3, 1 - x, x * np.pi, x * GAIN, x * (GAIN / 7), x**2, x % 0.25, x // 0.25, x == 0.1, x > 0.1
    integers = x / n, x * (1 / n), x + n * 0.5, x * (n > 3), np.sqrt(abs(x) + 1), max(x, 0) / 7 if x > 0 else x
    return literals + integers + (n / 7, n * 0.1, x * np.float64(0.3), x / np.float64(n), np.float32(n) / 7)


@case(f32(0.1, 0.2, 0.7, 1e-3), f64(0.1, 0.2, 0.7, 1e-3), block=1, out=np.float64)
@cuda.jit
def accumulators(singles, doubles, out):
    from_int, from_float, double, alone, least = 0, 0.0, 0.0, 0.0, np.inf
    for k in range(len(singles)):
        from_int += singles[k]
        from_float += singles[k]
        double += doubles[k]
        alone += 1 / (k + 3)
        least = min(least, singles[k])
    put(out[0], (from_int, from_float, double, alone, least / 3))


@cuda.jit(device=True)
def third(x):
    return x / 3.0


@case(f32(0.1, 7.7), out=np.float64)
@unary
def helpers_take_the_promotion(x):
    return third(x), third(np.float64(x)), third(int(x)) * x


@case(c64(0.1 + 0.7j), out=np.complex128)
@unary
def python_numbers_keep_complex64(z):
    return z + 0.3, z + 3, z + 0.3j, z.real + 0.3j, z * 2, z + np.float64(0.3)


@case(np.array([0.1, 300], np.float16), out=np.float64)
@unary
def python_numbers_keep_float16(x):
    return x * 0.25, x / 3, x + 1, x * x, x * np.float32(0.3)


@case(*pairs(u32(0, 5, 2**31), u32(7, 2**31 - 1)), out=np.float64)
@binary
def narrow_integers_are_signed(a, b):
    return a - b, -a, ~a, (a - b) // 2, (a - b) % 5, a - b < 0, a * b, (a - b) >> 1, abs(a - b), max(a - b, 0)


@case(u32(3, 2**32 - 1), u32(5, 2**32 - 1), out=np.uint64)
@binary
def products_of_uint32_fit(a, b):
    return a * b, a * b >> 32, a * b % 1000003, a * b // b


@case(u64(5, 2**63 + 12345, 2**64 - 1), out=np.uint64)
@unary
def uint64_stays_unsigned(a):
    state = a
    for _ in range(3):
        state = (state * 6364136223846793005 + 1442695040888963407) & 0xFFFFFFFFFFFFFFFF
        state ^= state >> 33
    return a // 10, a % 10, a >> 1, a > 7, max(a, 7), (a & 0xFF00000000000000) >> 56, state, state % 1000


@case(*pairs(i64(2**63 - 1, -(2**63), 3**39), i64(1, -1, 2**62)), out=np.int64)
@binary
def int64_wraps(a, b):
    return a + b, a - b, a * b, -a, abs(a), a // b, a % b, a << 7, a**3


@case(*pairs(i32(1, -5, 2**31 - 1), i32(31, 32, 63, 64, 200)), out=np.int64)
@binary
def long_shifts(a, n):
    return a << n, a >> n, (a & 0xFFFF) >> n, a << 64, a >> 70
