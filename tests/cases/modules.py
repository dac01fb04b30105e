"""Constants, imports, factories and decorators, in a module that also holds host code."""

import enum
import functools
import math
import sys
from collections import namedtuple

import numba as nb
import numpy as np
from numba import cuda
from numba import cuda as gpu

import geometry.units
from geometry import area
from geometry import shapes as figures
from support import case, f32, i64, put, unary

INDICES = i64(0, 1, 2, -1)
WIDTH = 4
CELLS = WIDTH**2 + 1
STEP = 1 / math.sqrt(CELLS)
SETTINGS = {"gain": 3, "offsets": (0.5, 1.5)}
GAIN, OFFSETS = SETTINGS["gain"], SETTINGS["offsets"]
PRIMES = (2, 3, 5, 7, 11, 13)
MOVES = ((0, 1), (1, 0), (0, -1), (-1, 0))
WEIGHTS = np.array([0.1, 0.2, 0.7], dtype=np.float32)
STENCIL = np.array([[0, 1, 0], [1, -4, 1], [0, 2, 0]])
SQUARES = np.array([k * k for k in range(WIDTH)], np.uint8)
Limits = namedtuple("Limits", "low high")
LIMITS = Limits(-1, high=1)


class Mode(enum.IntEnum):
    OFF = 0
    ON = enum.auto()
    AUTO = 2


class Colour(enum.Enum):
    RED = 1
    BLUE = 2


class Report:
    """Host code, which no kernel uses."""

    def __init__(self, path):
        with open(path) as file:
            self.lines = [line.strip() for line in file if line]

    async def show(self):
        try:
            yield f"{len(self.lines):>4} lines"
        finally:
            print("done", file=sys.stderr)


@case(INDICES, out=np.float64)
@unary
def constants(k):
    plain = CELLS * k, STEP, GAIN, OFFSETS[k % 2], LIMITS.low, LIMITS[1], Limits(k, 2 * k).high
    colour = Colour.RED if k > 0 else Colour.BLUE
    return plain + (k == Mode.ON, Mode.AUTO + k, colour == Colour.RED, colour is Colour.BLUE, Colour.BLUE.value)


@case(INDICES, out=np.float64)
@unary
def tables(k):
    weights, stencil = cuda.const.array_like(WEIGHTS), cuda.const.array_like(STENCIL)
    dx, dy = MOVES[k]
    total = 0
    for prime in PRIMES:
        total += prime * k
    arrays = WEIGHTS[k], weights[k] / weights[0], stencil[k, 1], STENCIL[1][k], SQUARES[k] - SQUARES[2], len(SQUARES)
    return (PRIMES[k], PRIMES[k - 3], dx, dy, total, STENCIL.shape[1]) + arrays


@case(INDICES, out=np.float64)
@unary
def imports(k):
    return area(k, 3), figures.perimeter(k, 0.5), geometry.units.SCALE, figures.SCALE, figures.stretch(k)


def make_polynomial(coefficients, dtype=nb.float64, *, negate=False):
    degree = len(coefficients) - 1

    @cuda.jit(device=True)
    def horner(x):
        total = dtype(0)
        for k in range(degree + 1):
            total = dtype(total * x + coefficients[k])
        return -total if negate else total

    def kernel(a, out):
        i = cuda.grid(1)
        out[i, 0] = horner(a[i])

    return cuda.jit(kernel)


factory = case(INDICES, out=np.float64)(make_polynomial((3, 0, -2, 1)))
factory_with_keywords = case(INDICES, out=np.float64)(make_polynomial((0.25, 0.1), nb.float32, negate=True))


@functools.lru_cache
def make_fold(operation, start):
    combine = cuda.jit(operation, device=True)

    @cuda.jit
    def kernel(a, out):
        total = start
        for item in a[: cuda.grid(1) + 1]:
            total = combine(total, item)
        out[cuda.grid(1), 0] = total

    return kernel


factory_of_a_lambda = case(INDICES, out=np.float64)(make_fold(lambda total, item: total * WIDTH + item, 5))


@case(f32(1, 2, 3))
@nb.cuda.jit("void(float32[:])", max_registers=32, launch_bounds=64)
def decorator_through_the_package(a):
    a[nb.cuda.threadIdx.x] *= nb.float32(0.1)


@case(f32(1, 2, 3))
@gpu.jit(nb.void(nb.float32[:]))
def decorator_through_an_alias(a):
    a[gpu.grid(1)] *= 0.1


if __name__ == "__main__":
    put(Report(sys.argv[1]))
    sys.exit("nothing here is executed")
