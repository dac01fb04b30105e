"""Python that chalco takes and Numba may refuse, recorded from CPython."""

import math

import numpy as np
from numba import cuda

from geometry.units import scaled
from support import case, f64, i64, put, scrambled, unary

SETTINGS = {"gain": 3, "offsets": (0.5, 1.5), 7: {"deep": True}}
SIZES = [4, 6, 9]
SIDE = 2


def plain(x, power=2):
    return x if power == 1 else x * plain(x, power - 1)


@case(i64(0, 1, 2, -1), out=np.float64)
@unary
def constants_and_plain_helpers(k):
    settings = SETTINGS["gain"] * k, SETTINGS["offsets"][k % 2], SETTINGS[7]["deep"], "gain" in SETTINGS
    first, *rest = [k, k + 1, k + 2]
    lists = SIZES[k], [5, k, 7][k], len(SIZES), first, rest[-1], any((k > 1, k < 0)), all((k, 1))
    return settings + lists + (scaled(k), plain(k), (twice := 2 * k) + twice, plain(k + 1, power=5))


@case(f64(0.25, 6.5), out=np.float64, tolerance=1e-14)
@unary
def more_functions(x):
    whole = np.floor(x), np.ceil(x), np.rint(x), np.trunc(x), np.sign(1 - x), np.clip(x, 1, 2), np.abs(-x)
    return whole + (np.sqrt(x), np.exp(x), np.log1p(x), np.power(x, 1.5), math.log(x, 3), min(x, float("inf")))


def tail(items, count):
    return items[-count:]


@case(scrambled((3, 5), np.int32), out=np.int64)
@cuda.jit
def more_array_operations(table, out):
    i = cuda.grid(1)
    row, backward = table[i], 0
    for item in reversed(tail(row, i + 1)):
        backward = backward * 100 + item
    for k in reversed(range(1, 8, 3)):
        backward = backward * 10 + k
    scratch = cuda.local.array((SIDE + 1) * SIDE, np.int64)
    scratch.fill(i)
    square = scratch.reshape(SIDE, -1)
    square[1, 0] = 50
    put(out[i], (backward, row.min(), row.max(), max(row), sum(row), table.max(), scratch[3], square.shape[1]))


@case(i64(1, 2, 3), i64(10, 20, 30), np.zeros(3, np.int64))
@cuda.jit
def star_arguments(*arrays):
    i = cuda.grid(1)
    arrays[-1][i] = len(arrays)
    for array in arrays[:-1]:
        arrays[-1][i] += array[i]
