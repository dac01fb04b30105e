"""Values that are easily taken for others."""

import enum
import math

import numpy as np
from numba import cuda, float32, int8, int32, uint8, uint64

SIZES = [4, 6]


class Phase(enum.Enum):
    SOLID = 0
    LIQUID = 1


class Axis(enum.IntEnum):
    X = 0
    Y = 1


class Level(enum.IntEnum):
    LOW = 0


class Side(enum.Flag):
    LEFT = 1
    RIGHT = 2


class Bit(enum.IntFlag):
    FIRST = 1
    SECOND = 2


class Method(str, enum.Enum):
    FAST = "fast"


DENSITIES = {Phase.SOLID: 9, Phase.LIQUID: 10}


def numpy_functions(n, out):
    """`n` is 2**24 + 1, which no float32 holds."""
    i, one, byte = int32(n), float32(1), uint8(n + 199)
    out[:4] = np.maximum(i, one), np.equal(i, float32(n)), np.power(i, one), np.hypot(i, one)
    out[4:8] = np.sqrt(uint8(n + 1)), np.power(byte, uint8(2)), np.abs(int8(n + 127)), np.left_shift(n > 0, True)
    out[8:11] = np.floor(n << 36 | 1) & 3, np.fmod(-(n << 36 | 1), 10), np.equal(n << 36 | 1, uint64(n << 36))
    out[11:] = np.array((float32(0.1), one))[0] * float32(3), sum(np.array((2.0**24, 1.0), np.float32))


def sequences(n, out):
    grown = same = [1, n]
    grown = grown + [3]
    first, *rest = grown
    out[:5] = len(grown), len(same), rest == [n, 3], SIZES[:1] == [4], (first, n) == (1, n)
    pair = cuda.float32x2(n, 0.5)
    wide = cuda.float32x4(pair, pair) if n > 0 else cuda.float32x4(0, 0, 0, 0)
    table = np.array((2.0, math.nan, 1.0))
    either = SIZES if n < 0 else (n, 0.5)
    out[5:] = wide.z, wide.w * either[1], min(table), max(table), math.isnan(table.max())


def rebound(a, b, n):
    a = a[1:]
    a, b = b, a
    b[0] = n


def members(given, n, out):
    """`given` stands for `Phase.LIQUID`, and `n` is 0."""
    phase = Phase.SOLID if n == 0 else Phase.LIQUID
    out[:5] = bool(phase), phase is Phase.SOLID, phase in (Phase.LIQUID,), given == Phase.LIQUID, phase.value
    axis = Axis.X if n == 0 else Axis.Y
    out[5:9] = axis is Level.LOW, axis == Level.LOW, axis is Axis.X, SIZES[axis + 1]
    out[9:13] = bool(Side.LEFT & Side.RIGHT), (Side.LEFT | Side.RIGHT).value, ~Bit.FIRST.value, n | Bit.SECOND
    out[13:] = DENSITIES[Phase.LIQUID], phase in DENSITIES, Method.FAST == "fast"
