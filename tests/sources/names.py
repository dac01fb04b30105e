import math

import numpy as np
import scipy.special
from numba import cuda, float32

THRESHOLD = 0.5


def misspelt_variable(x, y, table, n):
    total = 0
    y[0] = totla


def misspelt_constant(x, y, table, n):
    y[0] = TRESHOLD


def name_that_is_not_imported(x, y, table, n):
    y[0] = int32(n)


def misspelt_intrinsic(x, y, table, n):
    cuda.sync_threads()


def misspelt_index(x, y, table, n):
    y[cuda.threadidx.x] = 0


def unknown_axis(x, y, table, n):
    y[cuda.threadIdx.w] = 0


def index_without_an_axis(x, y, table, n):
    y[cuda.threadIdx] = 0


def misspelt_math_function(x, y, table, n):
    y[0] = math.sqr(x[0])


def misspelt_atomic(x, y, table, n):
    cuda.atomic.addd(y, 0, 1)


def misspelt_attribute(x, y, table, n):
    y[0] = table.shap[0]


def function_that_is_not_called(x, y, table, n):
    y[cuda.grid] = 0


def use_before_assignment(x, y, table, n):
    count += 1


def module_that_is_not_there(x, y, table, n):
    y[0] = scipy.special.j0(x[0])


def numpy_random_numbers(x, y, table, n):
    y[0] = np.random.rand()


def assignment_to_a_global(x, y, table, n):
    global THRESHOLD
    THRESHOLD = x[0]


def several_mistakes_at_once(x, y, table, n):
    first = undefined + 1
    y[0] = first
    for k in range(n):
        if k > limit:
            x[k] = float32(k)
    y[n / 2] = 0
