import math

from numba import cuda


@cuda.jit(device=True)
def clamp(value, low, high=1):
    return min(max(value, low), high)


@cuda.jit(device=True)
def factorial(n):
    return n * factorial(n - 1)


@cuda.jit(device=True)
def row_or_zero(table, n):
    if n < len(table):
        return table[n]
    return 0


@cuda.jit(device=True)
def forgetful(value):
    value + 1


def missing_argument(x, y, table, n):
    y[0] = clamp(x[0])


def extra_argument(x, y, table, n):
    y[0] = clamp(x[0], 0, 1, 2)


def misspelt_keyword(x, y, table, n):
    y[0] = clamp(x[0], 0, hihg=2)


def argument_given_twice(x, y, table, n):
    y[0] = clamp(x[0], 0, low=2)


def missing_argument_of_an_intrinsic(x, y, table, n):
    y[0] = math.atan2(x[0])


def mistake_inside_a_helper(x, y, table, n):
    y[0] = clamp(x, 0)


def endless_recursion(x, y, table, n):
    y[0] = factorial(n)


def results_of_two_types(x, y, table, n):
    y[0] = row_or_zero(table, n)


def helper_without_a_return(x, y, table, n):
    y[0] = forgetful(n)


def kernel_that_returns_a_value(x, y, table, n):
    return n


def launch_from_a_kernel(x, y, table, n):
    forgetful[1, 32](n)


def too_few_parameters(x, y):
    pass


@cuda.jit("void(float64[:], float32[:], int32[:, :], int64)")
def contradicting_signature(x, y, table, n):
    pass
