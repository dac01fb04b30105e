"""The file format: tables of arguments and correctly rounded results.

A table opens with the line `NAME WIDTH ARGUMENTS RESULTS ROWS`. Each row then holds its arguments and results as
little-endian floats of that width, then a signed byte for each result: the true value's excess over it, in 1/128 ulp.
"""

import math
import struct
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from random import Random
from typing import TypeAlias

import mpmath as mp

Real: TypeAlias = mp.mpf
Arguments = tuple[float, ...]


@dataclass(frozen=True)
class Width:
    name: str
    code: str
    bits: int
    max_exponent: int

    @property
    def largest(self) -> float:
        return math.ldexp(1 - 2.0**-self.bits, self.max_exponent)

    @property
    def smallest(self) -> float:
        return math.ldexp(1, 3 - self.max_exponent - self.bits)

    def nearest(self, value: Real | float) -> tuple[float, int]:
        """The correctly rounded value and the excess over it."""
        if value == 0 or not mp.isfinite(value):
            return float(value), 0
        last_place = max(mp.frexp(value)[1], 3 - self.max_exponent) - self.bits
        in_ulps = mp.ldexp(value, -last_place)
        whole = mp.nint(in_ulps)
        size = abs(mp.ldexp(whole, last_place))
        sign = -1.0 if value < 0 else 1.0
        if size > self.largest:
            return sign * math.inf, 0
        return sign * float(size), int(mp.nint((in_ulps - whole) * 128))


F32, F64 = Width("f32", "f", 24, 128), Width("f64", "d", 53, 1024)


@dataclass(frozen=True)
class Subject:
    """A function under test. Its reference gives a result or a tuple of them, or None to leave the arguments out."""

    name: str
    reference: Callable[..., Real | float | tuple[Real | float, ...] | None]
    special: Callable[[Width], Iterable[Arguments]]
    sample: Callable[[Random, Width], Arguments]


def encode(subject: Subject, width: Width, samples: int) -> bytes:
    random = Random(f"{subject.name} {width.name}")
    cases = [*subject.special(width), *(subject.sample(random, width) for _ in range(samples))]
    rows = []
    for case in cases:
        arguments = [width.nearest(x)[0] for x in case]
        exact = subject.reference(width, *arguments)
        if exact is not None:
            results = [width.nearest(value) for value in (exact if isinstance(exact, tuple) else (exact,))]
            rows.append(encode_row(width, arguments, results))
    header = f"{subject.name} {width.name} {len(arguments)} {len(results)} {len(rows)}\n"
    return header.encode() + b"".join(rows)


def encode_row(width: Width, arguments: Sequence[float], results: Sequence[tuple[float, int]]) -> bytes:
    floats = [*arguments, *(value for value, _ in results)]
    return struct.pack(f"<{len(floats)}{width.code}{len(results)}b", *floats, *(excess for _, excess in results))
