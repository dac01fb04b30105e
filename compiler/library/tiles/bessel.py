"""Bessel functions, worked out in float64. The formulas are those of Abramowitz and Stegun, chapter 9."""

import triton.language as tl
from intrinsics import instruction

INF, NAN, PI, EULER = float("inf"), float("nan"), 3.141592653589793, 0.5772156649015329
# From here on the asymptotic series reach the last digit.
FAR = 25.0


def ratio(k, x, next_ratio):
    """J(k) / J(k - 1), from J(k + 1) / J(k). At a zero of J(k - 1) it is huge, but finite."""
    divisor = 2 * k - x * next_ratio
    return x / tl.where(divisor == 0, 2.0**-80, divisor)


def near_zero(x):
    """J0, J1, Y0 and Y1 by Neumann's series, each of which is summed from its end as a multiple of J0."""
    odd = evens = for_y0 = for_y1 = tl.zeros_like(x)
    for half in range(36, 0, -1):
        k, sign = half.to(tl.float64), (1 - 2 * (half & 1)).to(tl.float64)
        for_y1 = odd * (for_y1 + sign * (2 * k + 1) / (k * (k + 1)))
        even = ratio(2 * k, x, odd)
        odd = ratio(2 * k - 1, x, even)
        evens, for_y0, for_y1 = odd * even * (evens + 2), odd * even * (for_y0 + sign / k), even * for_y1
    j0, logarithm = 1 / (1 + evens), tl.log(x) + (EULER - 0.6931471805599453)
    y0, y1 = j0 * (logarithm - 2 * for_y0), j0 * (odd * (logarithm - 1 - for_y1) - 1 / x)
    return j0, j0 * odd, 2 / PI * y0, tl.where(x == 0, -INF, 2 / PI * y1)


def hankel(order, x, sign):
    """The even and the odd terms of Hankel's series. Those of each alternate if `sign` is negative."""
    term = even = tl.full(x.shape, 1, tl.float64)
    odd = tl.zeros_like(x)
    for k in range(1, 25, 2):
        term *= (4 * order - (2 * k - 1) * (2 * k - 1)) / (8 * k * x)
        odd += term
        term *= sign * (4 * order - (2 * k + 1) * (2 * k + 1)) / (8 * (k + 1) * x)
        even += term
    return even, odd


def first_orders(x):
    """J0, J1, Y0 and Y1 of a number that is not negative."""
    (p0, q0), (p1, q1) = hankel(0, x, -1), hankel(1, x, -1)
    sine, cosine, size = tl.sin(x), tl.cos(x), 0.5641895835477563 / tl.sqrt(x)
    c, s = size * (sine + cosine), size * (sine - cosine)
    far = p0 * c - q0 * s, p1 * s + q1 * c, p0 * s + q0 * c, q1 * s - p1 * c
    near = near_zero(x)
    return [tl.where(x < FAR, near[at], tl.where(x == INF, 0.0, far[at])) for at in range(4)]


def raised(lower, upper, x, order):
    """The function of this order, from those of 0 and 1."""
    for k in range(1, tl.max(order) + 1):
        after = tl.where(upper == -INF, upper, 2 * k / x * upper - lower)
        lower, upper = tl.where(k <= order, upper, lower), tl.where(k <= order, after, upper)
    return lower


def first_kind(order, signed):
    """The recurrence is stable upwards while the order is below x, and downwards beyond that."""
    x = tl.abs(signed)
    stable = tl.where(x < order, x.to(tl.int32), order)
    value, last = raised(*first_orders(x)[:2], x, stable), tl.zeros_like(x)
    top = tl.max(tl.where(stable < order, order, 0))
    for k in range(top + (160.0 * top).sqrt().to(tl.int32), 0, -1):
        last = ratio(k.to(tl.float64), x, last)
        value = tl.where((stable < k) & (k <= order), value * last, value)
    return tl.where(order < 0, NAN, tl.where((signed < 0) & (order & 1 == 1), -value, value))


def second_kind(order, x):
    return tl.where((order < 0) | (x < 0), NAN, raised(*first_orders(tl.abs(x))[2:], x, order))


def modified(order, signed):
    x = tl.abs(signed)
    term = total = signed / 2 if order else tl.full(x.shape, 1, tl.float64)
    for k in range(1, 48):
        term *= x * x / (4 * k * (k + order))
        total += term
    # In two factors, since the result is finite for longer than exp(x) is.
    (even, odd), root = hankel(order, x, 1), tl.exp(x / 2)
    far = tl.where(x == INF, INF, root * (even - odd) / tl.sqrt(2 * PI * x) * root)
    return tl.where(x < FAR, total, instruction("copysign", far, signed) if order else far)


def j0(x):
    return first_orders(tl.abs(x))[0]


def j1(x):
    return first_orders(tl.abs(x))[1] * instruction("copysign", tl.full((), 1, tl.float64), x)


def y0(x):
    return tl.where(x < 0, NAN, first_orders(tl.abs(x))[2])


def y1(x):
    return tl.where(x < 0, NAN, first_orders(tl.abs(x))[3])


def i0(x):
    return modified(0, x)


def i1(x):
    return modified(1, x)
