"""Branches, loops, tuples and calls."""

import numpy as np
from numba import cuda, float32, int32, uint32, uint64
from numba.cuda.misc.special import literal_unroll

from support import binary, case, f64, i64, pairs, put, unary

SMALL = i64(-3, 0, 1, 2, 7, 27)
VERBOSE = False


@case(SMALL, out=np.int64)
@cuda.jit
def branches(a, out):
    i = cuda.grid(1)
    n = a[i]
    if n < 0:
        kind = 1
    elif n == 0:
        return
    elif n % 2:
        kind = 2 if n > 5 else 3
    else:
        pass
        kind = 4
    out[i, 0] = kind
    if VERBOSE:
        out[i, 2] = a.no_such_attribute
    out[i, 1] = 2 * n


@case(SMALL, out=np.int64)
@unary
def while_loops(n):
    steps, value = 0, n
    while value > 1:
        value = value // 2 if value % 2 == 0 else 3 * value + 1
        steps += 1
    odd, k = 0, 0
    while True:
        k += 1
        if k > n:
            break
        if k % 2 == 0:
            continue
        odd += k
    divisor = 2
    while divisor < n:
        if n % divisor == 0:
            break
        divisor += 1
    else:
        divisor = -1
    return steps, odd, k, divisor


@cuda.jit(device=True)
def summary(start, stop, step):
    count, total, k = 0, 0, -99
    for k in range(start, stop, step):
        count += 1
        total = total * 3 + k % 1000
    return count, total, k


@case(*pairs(i64(-4, 0, 9), i64(-5, 0, 9, 10)), out=np.int64)
@binary
def ranges(a, b):
    step = (a + b) % 3 + 2
    return summary(a, b, 1) + summary(a, b, -1) + summary(a, b, 4) + summary(a, b, step) + summary(a, b, -step)


@case(i64(1, 5, 2**20), out=np.int64)
@unary
def ranges_at_the_edges(step):
    word, long = 2**31 - 1, 2**62
    narrow = summary(int32(word - 3 * step), int32(word), int32(2 * step)) + summary(word - step, word + step, step)
    wide = summary(long, long + 3 * step, step) + summary(-word, -word - 3 * step, -step)
    return narrow + wide + summary(uint32(word), uint32(word + 3 * step), uint32(step)) + summary(0, 4, 1)


@case(i64(1, 3), out=np.float64)
@unary
def range_variable_types(n):
    for word in range(int32(n)):
        pass
    for unsigned in range(uint32(n)):
        pass
    for long in range(n):
        pass
    return cuda.clz(word), unsigned - uint64(9), cuda.clz(long)


@case(SMALL, out=np.int64)
@unary
def nested_loops(n):
    total, exhausted = 0, 0
    for row in range(n):
        for column in range(1, 5):
            if column == row:
                break
            if (row + column) % 3 == 0:
                continue
            total += row * column
        else:
            exhausted += 1
            if exhausted == 9:
                break
            continue
        total += 1000
    return total, exhausted


@case(SMALL, out=np.int64)
@unary
def loops_keep_their_bounds(n):
    iterations, a, b, c = 0, 0, 1, 2
    for k in range(n):
        n -= 1
        k += 10
        iterations += k
        a, b, c = b, a + b, a
    return n, iterations, a, b, c


@cuda.jit(device=True)
def noted(log, value):
    log[0] = log[0] * 10 + value + 1
    return value


@case(*pairs(i64(0, 2), i64(0, 1, 3)), out=np.int64)
@cuda.jit
def short_circuits(a, b, out):
    i = cuda.grid(1)
    x, y, log = a[i], b[i], out[i]
    both, some = noted(log, x) and noted(log, y), noted(log, x) or noted(log, y)
    chain = noted(log, x) < noted(log, y) < noted(log, 2)
    choice = noted(log, 4) if noted(log, x) else noted(log, 5)
    put(log[1:], (both, some, chain, choice, x and y or 7, not (x or y), y != 0 and x // y > 1, 0 <= x <= y != 3))


@case(*pairs(i64(0, 2), f64(0, 0.5, np.nan)), out=np.float64)
@binary
def logic_gives_an_operand(n, x):
    return n or x, n and x, x or n, x and n, n > 0 and x


@case(np.zeros((1, 8), np.int64))
@cuda.jit
def evaluation_order(out):
    log = out[0]
    log[noted(log, 1)] = noted(log, 2)
    log[noted(log, 3)] += noted(log, 4)
    log[4], log[5] = noted(log, 5), noted(log, 6)
    log[4], log[5] = log[5], log[4]


@case(i64(0, 1, 2, -1, -3), out=np.float64)
@unary
def tuples(k):
    same, mixed = (k * 2, k + 10, 7 - k), (k, float32(0.5), (k + 1, 2.5))
    first, _, (inner, last) = mixed
    total = 0.0
    for item in literal_unroll(mixed[:2]):
        total += item
    for item in same:
        total = total * 2 + item
    tests = 12 in same, k not in (0, 2), same == (2, 11, 6), same[:2] < (2, 12), len(mixed)
    return (same[k], same[-1], first, inner, last, total, mixed[2][0]) + same[1:] + tests


@cuda.jit(device=True)
def affine(x, scale=2, shift=0.5):
    return x * scale + shift


@cuda.jit(device=True)
def halved(x):
    return x / float32(3)


@cuda.jit(device=True)
def first_multiple(n, of):
    for k in range(n, n + 3):
        if k % of == 0:
            return k
    return 0.5


@cuda.jit("int32(int32, float32)", device=True)
def declared(n, x):
    return n * x


@cuda.jit(device=True)
def count_and_sum(*items):
    return len(items), sum(items)


@case(SMALL, out=np.float64)
@unary
def helpers(n):
    defaults = affine(n), affine(n, 3), affine(n, shift=1), affine(scale=4, shift=n, x=2)
    specialised = halved(float32(n)), halved(n), halved(halved(float32(n)))
    starred = count_and_sum(n, 2 * n, n + 1) + (affine(*(n, 5, 6)),)
    return defaults + specialised + starred + (first_multiple(n, 4), declared(n + 2**32, 1.7))


@case(SMALL, out=np.int64)
@unary
def local_functions(n):
    offset = n + 1

    def shifted(x):
        return x + offset

    square = lambda x: x * x
    before = shifted(1)
    offset = 100
    return before, shifted(1), square(shifted(n))


@case((3, (0.5, np.float32(0.1))), np.uint8(200), True, block=2, out=np.float64)
@cuda.jit
def tuple_and_scalar_arguments(nested, byte, flag, out):
    count, (double, single) = nested
    put(out[cuda.grid(1)], (count, double, single / byte, nested[1][0] * cuda.grid(1), byte + byte, flag))
