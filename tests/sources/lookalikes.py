"""Things that are not the tuples, the numbers or the functions that they look like."""

import numpy as np
from numba import cuda, int64

FLIPPED = np.arange(6).reshape(2, 3).T
FIRST, SECOND = {"a": 1}, {"a": 1}


def list_changed_in_place(x, y, table, n):
    a = [1, 2]
    b = a
    a += [3]
    y[0] = len(b)


def list_taken_for_a_tuple(x, y, table, n):
    y[0] = [1, n] == (1, n)
    y[1] = table[[0, 1]]


def vector_taken_for_a_tuple(x, y, table, n):
    v = cuda.float32x2(x[0], x[1])
    y[0] = (v + v).x
    y[1] = v == v
    y[2] = v[0]
    y[3] = len(v)


def tuple_in_a_numpy_function(x, y, table, n):
    y[0] = np.less((1, n), (2, 0))
    y[1] = np.logical_not((0, 0))
    y[2] = np.where((0, 0), 1, 2)


def strides_of_a_table(x, y, table, n):
    y[0] = FLIPPED.strides[0]
    y[1] = FLIPPED[0].strides[0]


def iterator_used_twice(x, y, table, n):
    pairs = zip(x, y)
    for a, b in pairs:
        y[0] += a * b


def equal_dicts(x, y, table, n):
    y[0] = FIRST == SECOND


def integer_from_a_string(x, y, table, n):
    y[0] = int64("9007199254740993")


def doubled(function):
    return lambda value: 2 * function(value)


def decorators_of_inner_functions(x, y, table, n):
    @cuda.jit(device=True)
    def plain(value):
        return value

    @doubled
    def wrapped(value):
        return value

    @cuda.jit("int8(int8)", device=True)
    def narrowed(value):
        return value

    y[0] = plain(n) + wrapped(n) + narrowed(n)
