"""Special arguments, and seeded ones that stress the usual weak spots."""

import itertools
import math
from collections.abc import Callable
from random import Random

from .table import F32, Arguments, Width

Sampler = Callable[[Random, Width], Arguments]


def signed(*sizes: float) -> list[float]:
    return [sign * size for size in sizes for sign in (1.0, -1.0)]


def edges(width: Width) -> list[float]:
    return [*signed(0.0, 0.5, 1.0, 2.0, width.smallest, width.largest, math.inf), math.nan]


def special_singles(width: Width) -> list[Arguments]:
    unit, smallest_normal = 2.0**-width.bits, width.smallest * 2.0 ** (width.bits - 1)
    overflow = width.max_exponent * math.log(2)
    # Of all floats of this width, the one nearest to a multiple of pi / 2.
    hardest_angle = math.ldexp(16367173, 72) if width == F32 else math.ldexp(6381956970095103, 797)
    near_one = (1 - unit, 1 + 2 * unit, 0.5 - unit / 2, 2 - 2 * unit)
    extreme = (unit, 1 / unit - 1, 1 / unit, smallest_normal, overflow - 0.01, overflow + 0.5, hardest_angle)
    return [(x,) for x in edges(width) + signed(1.5, 2.5, 3.0, 8.0, 10.0, math.pi / 2, math.pi, *near_one, *extreme)]


def special_pairs(width: Width) -> list[Arguments]:
    return list(itertools.product(edges(width), repeat=2))


def scattered(random: Random, width: Width, low: float, high: float) -> float:
    """A number from the range, of any exponent, of a modest size, or close to an integer."""
    sign = random.choice((1.0, -1.0))
    match random.randrange(6):
        case 0:
            exponent = random.randint(3 - width.max_exponent - width.bits, width.max_exponent)
            x = sign * math.ldexp(random.uniform(0.5, 1), exponent)
        case 1:
            x = sign * math.ldexp(random.uniform(0.5, 1), random.randint(-width.bits, 8))
        case 2:
            x = random.randint(-2, 3) + math.ldexp(sign * random.random(), -random.randint(1, width.bits))
        case 3:
            x = random.uniform(max(low, -2), min(high, 2))
        case _:
            x = random.uniform(low, high)
    # The special arguments cover the far side of a domain that ends at zero.
    return abs(x) if low >= 0 else x


def between(low: float, high: float, double: tuple[float, float] | None = None) -> Sampler:
    """Stresses one range, or another for float64."""
    return lambda random, width: (scattered(random, width, *(double if double and width != F32 else (low, high))),)


def pairs(random: Random, width: Width) -> Arguments:
    return scattered(random, width, -100, 100), scattered(random, width, -10, 10)


def angles(random: Random, width: Width) -> Arguments:
    if random.randrange(4) == 0:
        return (random.getrandbits(random.randint(1, 48)) * math.pi / 2,)
    return (scattered(random, width, -100, 100),)


def powers(random: Random, width: Width) -> Arguments:
    """Mostly a base and an exponent whose power is anywhere in the width's range."""
    x = scattered(random, width, 0, 10)
    if x in (0, 1) or random.randrange(4) == 0:
        return -x, random.randint(-20, 20)
    return x, random.uniform(-1.1, 1.05) * width.max_exponent / math.log2(x)


def scalings(random: Random, width: Width) -> Arguments:
    return scattered(random, width, -2, 2), random.randint(-2 * width.max_exponent, 2 * width.max_exponent)


def roundings(random: Random, width: Width) -> Arguments:
    return random.randint(-(10**6), 10**6) / 2 ** random.randint(1, 20), random.randint(-3, 6)


def plane(random: Random, width: Width) -> Arguments:
    """A complex number whose parts are at most 80 binades apart."""
    x, y = (math.copysign(min(max(abs(part), 2.0**-40), 2.0**40), part) for part in pairs(random, width))
    return (x, y) if random.randrange(2) else (y, x)
