"""Complex numbers and cmath."""

import cmath

import numpy as np
from numba import complex64, complex128, cuda, float32, int16, int32

from support import binary, c64, c128, case, pairs, put, unary

POINTS = (0.5 + 0.25j, -1.5 + 2j, -0.3 - 4j)


def arithmetic(a, b):
    return a + b, a - b, a * b, a / b, -a, a.conjugate(), a**2, a**b, abs(a), a.real, a.imag, a == b, a != b, bool(a)


arithmetic_complex64 = case(*pairs(c64(*POINTS), c64(0.5 + 0.25j, 2j)), out=np.complex64, tolerance=1e-5)(
    binary(arithmetic)
)
arithmetic_complex128 = case(*pairs(c128(*POINTS), c128(0.5 + 0.25j, 2j)), out=np.complex128, tolerance=1e-14)(
    binary(arithmetic)
)


@case(c64(0.1 + 0.7j), out=np.complex128)
@unary
def complex64_widens(z):
    x, n = z.real, int32(z.imag * 10)
    kept = z + x, z + int16(n), z + complex64(0.3), complex(x, x) + z, complex(x) + z
    return kept + (z + 0.3, z + 3, z + 0.3j, z + n, x + 0.3j, complex(x, n) + z, complex128(z) + z, complex(n))


def functions(z):
    circular = cmath.sin(z), cmath.cos(z), cmath.tan(z), cmath.asin(z), cmath.acos(z), cmath.atan(z)
    hyperbolic = cmath.sinh(z), cmath.cosh(z), cmath.tanh(z), cmath.asinh(z), cmath.acosh(z), cmath.atanh(z)
    powers = cmath.exp(z), cmath.log(z), cmath.log10(z), cmath.sqrt(z), cmath.rect(z.real, z.imag), cmath.phase(z)
    return circular + hyperbolic + powers + cmath.polar(z) + (cmath.isnan(z), cmath.isinf(z), cmath.isfinite(z))


cmath_complex64 = case(c64(*POINTS), out=np.complex64, tolerance=1e-5)(unary(functions))
cmath_complex128 = case(c128(*POINTS), out=np.complex128, tolerance=1e-14)(unary(functions))


@case(c128(0, 0.5 + 0.5j, -1, 1j, 0.375 + 0.25j, 2), out=np.int64)
@unary
def escape_time(c):
    z = 0
    for iteration in range(6):
        z = z * z + c
        if z.real**2 + z.imag**2 > 4:
            break
    return (iteration,)


@case(c64(1 + 2j, 3 - 4j, -5 + 0.5j, 8j), np.zeros(2, np.complex64), out=np.complex64)
@cuda.jit
def parts_are_views(a, sums, out):
    i = cuda.grid(1)
    cuda.atomic.add(sums.real, i % 2, a.real[i])
    cuda.atomic.add(sums.imag, i % 2, a[i].imag)
    shared, own = cuda.shared.array(4, complex64), cuda.local.array(2, complex128)
    shared[i] = a[i]
    own[:] = 1j
    own[i % 2] += float32(i)
    cuda.syncthreads()
    put(out[i], (shared[-1 - i], own[0], own[1], a.imag[::-1][i]))
    out[i].imag[4] = i
