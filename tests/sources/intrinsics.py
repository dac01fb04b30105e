import os

import numpy as np
from numba import cuda, float32

TILE = int(os.environ["TILE"])
WEIGHTS = np.array([1.0, 2.0])
GAINS = {0: 1.0, 1: 2.0}


def shape_from_an_argument(x, y, table, n):
    cuda.shared.array(n, float32)


def shape_from_the_launch(x, y, table, n):
    cuda.shared.array((4, cuda.blockDim.x), float32)


def shape_from_the_environment(x, y, table, n):
    cuda.local.array(TILE, float32)


def shape_that_is_a_float(x, y, table, n):
    cuda.local.array(64 / 2, float32)


def negative_shape(x, y, table, n):
    cuda.local.array(-1, float32)


def array_without_a_type(x, y, table, n):
    cuda.shared.array(32)


def type_and_shape_swapped(x, y, table, n):
    cuda.shared.array(float32, 32)


def too_much_shared_memory(x, y, table, n):
    cuda.shared.array((128, 128), float32)


def allocation(x, y, table, n):
    np.zeros(n)


def store_to_a_constant_array(x, y, table, n):
    WEIGHTS[0] = n


def run_time_key(x, y, table, n):
    y[0] = GAINS[n]


def missing_key(x, y, table, n):
    y[0] = GAINS[2]


def grid_of_no_axes(x, y, table, n):
    y[cuda.grid(0)] = 0


def grid_of_run_time_axes(x, y, table, n):
    y[cuda.grid(n)] = 0


def atomic_on_an_element(x, y, table, n):
    cuda.atomic.add(y[0], 0, 1)


def atomic_as_in_cuda_c(x, y, table, n):
    cuda.atomic.add(y[0], 1)


def atomic_on_a_row(x, y, table, n):
    cuda.atomic.add(table, 0, 1)


def atomic_on_a_local_array(x, y, table, n):
    cuda.atomic.add(cuda.local.array(1, float32), 0, 1)


def atomic_on_bytes(x, y, table, n):
    cuda.atomic.add(cuda.shared.array(1, np.uint8), 0, 1)


def atomic_bits_of_floats(x, y, table, n):
    cuda.atomic.xor(y, 0, 1)


def atomic_increment_of_signed_integers(x, y, table, n):
    cuda.atomic.inc(table, (0, 0), 1)


def shuffle_without_a_mask(x, y, table, n):
    y[0] = cuda.shfl_down_sync(x[0], 1)


def printed_array(x, y, table, n):
    print(x)


def print_with_a_keyword(x, y, table, n):
    print(n, end="")


def vector_of_a_table(x, y, table, n):
    cuda.vector.load(table, 4)


def vector_of_unknown_length(x, y, table, n):
    cuda.vector.load(x, n)


def copy_to_an_argument(x, y, table, n):
    cuda.pipeline.copy(y, x)


def copy_of_another_type(x, y, table, n):
    cuda.pipeline.copy(cuda.shared.array((4, 4), float32), table)


def copy_without_a_count_of_threads(x, y, table, n):
    cuda.pipeline.copy(cuda.shared.array(64, float32), x, cuda.threadIdx.x)


def factor_of_another_type(x, y, table, n):
    cuda.mma.load_a(table)


def sums_in_place_of_a_factor(x, y, table, n):
    sums = cuda.mma.zeros()
    cuda.mma.multiply(sums, sums, sums)


def product_that_names_no_type(x, y, table, n):
    factor = cuda.mma.load_a(table.view(np.int8))
    cuda.mma.store(table, cuda.mma.multiply(factor, factor, cuda.mma.zeros()))


def float_sums_of_bytes(x, y, table, n):
    factor = cuda.mma.load_a(table.view(np.int8))
    cuda.mma.multiply(factor, factor, cuda.mma.zeros(), np.int8)


def sums_as_bytes(x, y, table, n):
    cuda.mma.to_a(cuda.mma.zeros(), np.int8)


def number_in_place_of_a_pair(x, y, table, n):
    cuda.fp16.hmul2((x[0], x[1]), 2)


def pair_added_to_numbers(x, y, table, n):
    cuda.bf16.atomic_add2(y, 0, (1, 2))


def swap_of_float16(x, y, table, n):
    cuda.atomic.cas(y.view(np.float16), 0, 0, 1)


def bytes_of_unknown_sign(x, y, table, n):
    cuda.dp4a(table[0, 0] & 0xF0F0, table[0, 1], 0)


def view_of_uneven_rows(x, y, table, n):
    cuda.shared.array((2, 6), np.uint8).view(np.uint32)
