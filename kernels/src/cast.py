"""Converts between any two types in one kernel, since one for each pair would take long to build.

A type is a kind and a size. An int64 holds the bits of any integer, and a float64 any float, so a
result is rounded only once.
"""

from numba import cuda, float32, float64, int64, uint8, uint16, uint32, uint64
from numba.types import bfloat16, float16

# As in cast.rs.
BOOL, SIGNED, UNSIGNED, FLOAT, BRAIN_FLOAT = range(5)
THREADS, COUNT = 256, 4

SIZES = (1, uint8), (2, uint16), (4, uint32), (8, uint64)
FLOATS = (
    ((FLOAT, 4), float32, uint32),
    ((FLOAT, 2), float16, uint16),
    ((BRAIN_FLOAT, 2), bfloat16, uint16),
    ((FLOAT, 8), float64, uint64),
)


def each(function, items):
    results = ()
    for item in items:
        results += (function(item),)
    return results


def own_items(array, Bits):
    return array.view(Bits)[cuda.blockIdx.x * THREADS * COUNT + cuda.threadIdx.x :: THREADS]


def load(x, size):
    for own, Bits in SIZES:
        if size == own or own == 8:
            return each(int64, cuda.vector.load(own_items(x, Bits), COUNT))


def store(out, size, words):
    for own, Bits in SIZES:
        if size == own:
            cuda.vector.store(own_items(out, Bits), words)


def to_floats(numbers, target):
    for own, Float, Bits in FLOATS:
        if target == own or Float is float64:
            return each(lambda it: int64(Float(it).view(Bits)), numbers)


def from_floats(words, source):
    for own, Float, Bits in FLOATS:
        if source == own or Float is float64:
            return each(lambda it: float64(Bits(it).view(Float)), words)


def converted_floats(reals, target):
    kind, size = target
    if kind >= FLOAT:
        return to_floats(reals, target)
    if kind == BOOL:
        return each(lambda it: int64(it != 0), reals)
    if target == (UNSIGNED, 8):
        return each(lambda it: int64(uint64(it)), reals)
    most = (1 << 8 * size - (kind == SIGNED)) - 1
    least = ~most if kind == SIGNED else 0
    return each(lambda it: min(max(int64(it), least), most), reals)


def converted(words, source, target):
    kind, size = source
    if kind >= FLOAT:
        return converted_floats(from_floats(words, source), target)
    if BOOL in (kind, target[0]):
        words = each(lambda it: int64(it != 0), words)
    elif kind == SIGNED:
        words = each(lambda it: it << 64 - 8 * size >> 64 - 8 * size, words)
    if target[0] < FLOAT:
        return words
    return to_floats(words, target) if kind == SIGNED else to_floats(each(uint64, words), target)


@cuda.jit(launch_bounds=THREADS)
def convert(x, source, out, target):
    store(out, target[1], converted(load(x, source[1]), source, target))
