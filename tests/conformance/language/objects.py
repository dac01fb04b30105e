"""Classes, named tuples and comprehensions. The kernels run in CPython too, and give the same values."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class Dual(NamedTuple):
    value: float
    slope: float = 0.0

    def __add__(self, other):
        if isinstance(other, Dual):
            return Dual(self.value + other.value, self.slope + other.slope)
        return self._replace(value=self.value + other)

    def __radd__(self, other):
        return self + other

    def __mul__(self, other):
        if not isinstance(other, Dual):
            return NotImplemented
        return Dual(self.value * other.value, self.value * other.slope + self.slope * other.value)

    def __neg__(self):
        return Dual(-self.value, -self.slope)

    @property
    def step(self):
        return self.value / self.slope


class Interval:
    SLACK = 0.5

    def __init__(self, a, b=None):
        if b is None:
            self.high = self.low = a
            return
        self.low = min(a, b)
        self.high = max(a, b)

    def __contains__(self, x):
        return self.low - self.SLACK <= x <= self.high + self.SLACK

    def __or__(self, other):
        return Interval(min(self.low, other.low), max(self.high, other.high))

    def __rmul__(self, factor):
        return Interval(factor.value * self.low, factor.value * self.high)

    def __lt__(self, other):
        return self.high < other.low

    def __bool__(self):
        return bool(self.low < self.high)

    def __call__(self, t):
        return self.mix(self.low, self.high, t)

    @staticmethod
    def mix(a, b, t):
        return a + (b - a) * t


class Ring:
    def __init__(self, items):
        self.items = items
        self.sums = np.zeros(2)
        for i in range(len(items)):
            self.sums[i % 2] += items[i]

    def __len__(self):
        return len(self.items)

    def __getitem__(self, i):
        return self.items[i % len(self)]

    def __setitem__(self, i, value):
        self.items[i % len(self)] = value


@dataclass(frozen=True)
class Line:
    slope: float
    offset: float = 1.0

    def at(self, x):
        return self.slope * x + self.offset


def classes(x, out):
    t = Dual(x[0], 1.0)
    cubic = sum([t * t * t, -t]) + 2
    out[0], out[1], out[2] = cubic.value, cubic.slope, cubic.step
    hull = Interval(x[0])
    out[3] = 1 if hull else -1
    for item in x:
        hull |= Interval(item)
    out[4], out[5] = hull(0.5), (Dual(-1.0) * hull).low
    out[6] = (7.25 in hull) + 2 * (8 not in hull) + 4 * (Interval(8.0, 9.0) > hull)
    ring = Ring(x)
    ring[4] += ring[5]
    out[7], out[8], out[9] = x[1], ring.sums[0], Line(x[0]).at(3) + Line(offset=5, slope=1).at(0)


def comprehensions(x, out):
    i = 100
    table = [[x[i] * j for j in range(1, 3)] for i in range(3) if i != 1]
    out[0] = table[1][1] + i
    out[1] = sum([max(row[j] + k for j in range(2)) for k, row in enumerate(table)])
    a, b, *rest = (x[i] + j for i in range(3) for j in range(i + 1))
    out[2] = a * b + len(rest) + rest[-1]
    # The search stops before the index is out of bounds.
    out[3] = any(x[i] > 6 for i in range(9)) + 2 * all(x[i] < 2 for i in range(9))
    out[4] = isinstance(table, list) + 2 * isinstance(a, (tuple, np.floating)) + 4 * isinstance(x, tuple)
