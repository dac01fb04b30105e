import math

import numpy as np
from numba import cuda, float32


def index_from_a_division(x, y, table, n):
    y[n / 2] = 0


def index_from_floor(x, y, table, n):
    y[math.floor(x[0])] = 0


def index_that_became_a_float(x, y, table, n):
    at = 0
    if n > 0:
        at = n / 2
    y[at] = 0


def index_that_is_a_bool(x, y, table, n):
    y[n > 0] = 0


def too_many_indices(x, y, table, n):
    y[0, 1] = 0


def too_few_indices(x, y, table, n):
    y[0] = math.sqrt(table[0])


def indexed_number(x, y, table, n):
    y[0] = n[0]


def called_array(x, y, table, n):
    y[0] = x(0)


def store_through_a_shared_reference(x, y, table, n):
    x[1:][0] = 1


def whole_array_arithmetic(x, y, table, n):
    y[:] = x + 1


def array_assigned_to_a_slice(x, y, table, n):
    y[:] = table


def array_as_a_condition(x, y, table, n):
    if x:
        y[0] = 1


def array_in_a_comparison(x, y, table, n):
    if n < x.shape:
        y[0] = 1


def bits_of_a_float(x, y, table, n):
    y[0] = x[0] ^ 2


def complex_stored_in_a_float(x, y, table, n):
    y[0] = x[0] * 1j


def ordered_complex_numbers(x, y, table, n):
    y[0] = complex(n) < 1j


def complex_given_to_math(x, y, table, n):
    y[0] = math.sqrt(1j * n)


def variable_of_two_types(x, y, table, n):
    value = 0
    if n > 0:
        value = x
    y[0] = value


def none_as_a_number(x, y, table, n):
    best = None
    for item in x:
        if item > best:
            y[0] = item


def run_time_index_into_a_mixed_tuple(x, y, table, n):
    y[0] = (1, x)[n]


def index_past_a_tuple(x, y, table, n):
    y[0] = table.shape[2]


def assignment_to_a_list(x, y, table, n):
    sums = [0, 0]
    sums[0] = n


def wrong_count_to_unpack(x, y, table, n):
    i, j, k = cuda.grid(2)


def unpacked_number(x, y, table, n):
    i, j = cuda.grid(1)


def loop_over_a_number(x, y, table, n):
    for k in n:
        y[k] = 0


def integer_that_is_too_large(x, y, table, n):
    y[0] = n + 2**64


def identity_of_floats(x, y, table, n):
    y[0] = x[0] is np.nan


def view_of_another_size(x, y, table, n):
    y[0] = float32(n).view(np.int64)
