"""Assignments to a name, where a store was meant."""

from numba import cuda


def number_for_an_element(x, y, table, n):
    i = cuda.grid(1)
    y = 2 * x[i] + y[i]


def array_for_a_copy(x, y, table, n):
    y = x


def rows(x, y, table, n):
    for row in table:
        row = 0


def clear(out):
    out = 0


def in_a_helper(x, y, table, n):
    clear(y)


def one_of_two(x, y, table, n):
    y[0], table = 1, 2
