"""Constants as Numba's users write them."""

import enum

import numpy as np
from numba import cuda

METALS = np.array([(26, 7.5, (1, 2)), (13, 2.5, (3, 4))], [("z", "u1"), ("density", "f8"), ("shells", "i2", 2)])
LAST = METALS[1]
RATES = cuda.to_device(np.float32([1, 2, 4]))
MIDDLE, ODD = slice(1, -1), range(1, 6, 2)
Mode = enum.IntEnum("Mode", "slow fast")


@cuda.jit
def constants(at, out):
    metal = cuda.const.array_like(METALS)[at]
    total = metal.density
    total += METALS["z"][0]
    out[:5] = metal.z, total, metal["shells"][1], LAST.density, len(METALS)
    out[5:8] = RATES[at + 1], RATES[MIDDLE][0], len(RATES[slice(2)])
    out[8:11] = sum(ODD), Mode["fast"], Mode(1)
    out[11:14] = cuda.uchar2(1, 257).y, cuda.float3(1, 2, 0.1).z, cuda.longlong1(2**40).x
