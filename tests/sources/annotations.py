import nvtx
import torch
from numba import cuda
from nvtx import mark


def range_in_a_with_statement(x, y, table, n):
    with nvtx.annotate("copy"):
        y[0] = x[0]


def imported_mark(x, y, table, n):
    mark("here")


def range_of_pytorch(x, y, table, n):
    torch.cuda.nvtx.range_push("copy")


@nvtx.annotate("square", color="green")
@cuda.jit(device=True)
def square(value):
    return value * value


def annotated_helper(x, y, table, n):
    y[0] = square(x[0])
