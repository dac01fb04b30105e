from numba import cuda, njit

from . import units
from .units import scaled

SCALE = 100
stretch = cuda.jit(device=True)(scaled)


@njit
def perimeter(width, height):
    return 2 * (width + height) * SCALE


@cuda.jit(device=True)
def area(width, height):
    return stretch(width) * height * units.SCALE
