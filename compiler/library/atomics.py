"""The atomics that the hardware lacks. Each takes a view of one element's bits and gives its old value."""

from intrinsics import like, uint64
from numba import cuda


def update(cell, value, change):
    """Retries only when another thread got in between. After a fault the swap gives 0, twice."""
    bits = cuda.atomic.load(cell, ())
    while True:
        old = bits.view(value.dtype)
        seen = cuda.atomic.cas(cell, (), bits, like(value, change(old)).view(bits.dtype))
        if seen == bits:
            return old
        bits = seen


def atomic_add(cell, value):
    return update(cell, value, lambda old: old + value)


def atomic_sub(cell, value):
    return update(cell, value, lambda old: old - value)


def atomic_and_(cell, value):
    return update(cell, value, lambda old: old & value)


def atomic_or_(cell, value):
    return update(cell, value, lambda old: old | value)


def atomic_xor(cell, value):
    return update(cell, value, lambda old: old ^ value)


def atomic_exch(cell, value):
    return update(cell, value, lambda old: value)


def atomic_min(cell, value):
    return update(cell, value, lambda old: value if value < old else old)


def atomic_max(cell, value):
    return update(cell, value, lambda old: value if value > old else old)


def atomic_nanmin(cell, value):
    return update(cell, value, lambda old: value if value < old or old != old else old)


def atomic_nanmax(cell, value):
    return update(cell, value, lambda old: value if value > old or old != old else old)


def atomic_inc(cell, limit):
    return update(cell, limit, lambda old: uint64(0) if old >= limit else old + 1)


def atomic_dec(cell, limit):
    return update(cell, limit, lambda old: limit if old == 0 or old > limit else old - 1)
