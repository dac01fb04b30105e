"""The atomics that the hardware lacks. Each takes a view of one element and gives its old value."""

from intrinsics import to_bits, uint64
from numba import cuda


def update(cell, change):
    """Retries only when another thread got in between. After a fault the swap gives 0, twice."""
    old = cuda.atomic.load(cell, ())
    while True:
        seen = cuda.atomic.cas(cell, (), old, change(old))
        if to_bits(seen) == to_bits(old):
            return old
        old = seen


def atomic_min(cell, value):
    return update(cell, lambda old: value if value < old else old)


def atomic_max(cell, value):
    return update(cell, lambda old: value if value > old else old)


def atomic_nanmin(cell, value):
    return update(cell, lambda old: value if value < old or old != old else old)


def atomic_nanmax(cell, value):
    return update(cell, lambda old: value if value > old or old != old else old)


def atomic_inc(cell, limit):
    return update(cell, lambda old: uint64(0) if old >= limit else old + 1)


def atomic_dec(cell, limit):
    return update(cell, lambda old: limit if old == 0 or old > limit else old - 1)
