"""Python that chalco takes and Numba may refuse or get wrong, recorded from CPython."""

import math

import numpy as np
from numba import cuda

from geometry.units import scaled
from support import binary, case, f64, i64, pairs, put, scrambled, unary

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


@case(scrambled((3, 4), np.float32), out=np.float64)
@cuda.jit
def more_views(table, out):
    i = cuda.grid(1)
    local = cuda.local.array((2, 3), np.float32)
    local[:] = ((1, 2, 3), (4, 5, i))
    local[:, 1:] = (7 * i, 8)
    shapes = table[None].shape + table[:, None, 1:].shape + (local.itemsize,) + local.T.strides
    reads = table[slice(1, None)][0, i], table[None][0, i, 1], local.T[i, 1], local.view(np.int32)[1, i]
    put(out[i], shapes + reads + (np.sum(local), np.max(table[i]), np.where(i > 0, 1, 2.5), np.iinfo(np.int8).min))


def apply(function, value, *, times=1, mode="plain", limit=None):
    for _ in range(times):
        value = function(value)
    if limit is not None:
        value = min(value, limit)
    return -value if mode == "negated" else value


@case(i64(0, 1, 5, 12), out=np.float64)
@unary
def functions_as_values(n):
    doubled = apply(lambda value: 2 * value + n, 1, times=n)
    for first in (2, 3.5, 7):
        if first > n:
            break
    else:
        first = -1
    pairs = 0
    for k, (a, b) in enumerate(zip((1, 2.5, n), reversed((n, 4, 5)))):
        if a == n:
            continue
        pairs += k + a * b
    calls = doubled, apply(abs, -n, mode="negated"), apply(plain, n, limit=20), apply(lambda v, step=n: v + step, 1)
    return calls + (first, pairs, (n, 2) < (5, n), tuple(range(3))[n % 3])


@case(*pairs(f64(3, -3, 0, np.inf), f64(0, np.inf, -np.inf)), out=np.float64)
@binary
def flooring_at_zero_and_infinity(a, b):
    return a // b, a % b, np.fmod(a, b)
