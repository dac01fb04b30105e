"""Reductions, scans and sorting."""

import triton.language as tl
from intrinsics import histogram as count_numbers
from intrinsics import instruction, part, require

from .elementwise import exp, without_bfloat16
from .shapes import along, axis_of, ravel


def plus(a, b):
    return a + b


def times(a, b):
    return a * b


def either(a, b):
    return a | b


def differing(a, b):
    return a ^ b


def greater(a, b):
    return instruction("max", a, b)


def lesser(a, b):
    return instruction("min", a, b)


def first_greatest(a, i, b, j):
    wins = (a > b) | (a == b) & (i < j)
    return tl.where(wins, a, b), tl.where(wins, i, j)


def first_least(a, i, b, j):
    wins = (a < b) | (a == b) & (i < j)
    return tl.where(wins, a, b), tl.where(wins, i, j)


def widened(x):
    """Short floats as float32, in which they are combined."""
    return x.to(tl.float32) if x.dtype.is_floating() and x.dtype.primitive_bitwidth < 32 else x


def summands(x, dtype):
    if dtype is not None:
        return x.to(dtype)
    if x.dtype.is_int() and x.dtype.primitive_bitwidth < 32:
        return x.to(tl.int32 if x.dtype.is_int_signed() else tl.uint32)
    return x


def sum(input, axis=None, keep_dims=False, dtype=None):
    input = summands(input, dtype)
    return tl.reduce(widened(input), axis, plus, keep_dims).to(input.dtype)


def cumsum(input, axis=0, reverse=False, dtype=None):
    input = summands(without_bfloat16(input), dtype)
    return tl.associative_scan(widened(input), axis, plus, reverse).to(input.dtype)


def cumprod(input, axis=0, reverse=False):
    input = without_bfloat16(input)
    return tl.associative_scan(widened(input), axis, times, reverse).to(input.dtype)


def xor_sum(input, axis=None, keep_dims=False):
    return tl.reduce(input, axis, differing, keep_dims)


def reduce_or(input, axis, keep_dims=False):
    return tl.reduce(input, axis, either, keep_dims)


def extreme(input, axis, with_index, keep_dims, of_values, of_pairs):
    input = without_bfloat16(input)
    if not with_index:
        is_short = input.dtype.is_int() and input.dtype.primitive_bitwidth < 32
        return tl.reduce(input.to(tl.int32) if is_short else widened(input), axis, of_values, keep_dims)
    if axis is None:
        input, axis = ravel(input), 0
    index = tl.broadcast_to(along(axis_of(axis, len(input.shape)), input.shape), input.shape)
    return tl.reduce((input, index), axis, of_pairs, keep_dims)


def max(input, axis=None, return_indices=False, return_indices_tie_break_left=True, keep_dims=False):
    return extreme(input, axis, return_indices, keep_dims, greater, first_greatest)


def min(input, axis=None, return_indices=False, return_indices_tie_break_left=True, keep_dims=False):
    return extreme(input, axis, return_indices, keep_dims, lesser, first_least)


def argmax(input, axis, tie_break_left=True, keep_dims=False):
    return max(input, axis, True, keep_dims=keep_dims)[1]


def argmin(input, axis, tie_break_left=True, keep_dims=False):
    return min(input, axis, True, keep_dims=keep_dims)[1]


def softmax(x, dim=None, keep_dims=False, ieee_rounding=False):
    """Without keep_dims the reductions broadcast along the first axis, whichever they were along."""
    axis = 0 if dim is None else dim
    weights = exp(x - max(x, axis, keep_dims=keep_dims))
    return weights / sum(weights, axis, keep_dims)


def histogram(input, num_bins, mask=None):
    require(len(input.shape) == 1 and input.dtype.is_int(), "`histogram` needs a vector of integers, not ", input)
    counts = input.to(tl.uint64) < num_bins
    return count_numbers(input, counts if mask is None else counts & mask, num_bins)


def merge(x, length, is_falling):
    """Sorts each run of `length` along the last axis, which must rise and then fall."""
    index = tl.arange(0, x.shape[-1])
    for distance in [1 << bit for bit in range(20, -1, -1) if 1 << bit < length]:
        other = part(x, -1, x.shape[-1], distance)
        wants_greater = (index & distance != 0) ^ is_falling
        x = tl.where(tl.where(wants_greater, other > x, other < x), other, x)
    return x


def require_last(x, dim):
    require(dim is None or dim in (-1, len(x.shape) - 1), "only the last axis can be sorted")


def sort(x, dim=None, descending=False):
    require_last(x, dim)
    for length in [2 << bit for bit in range(20) if 2 << bit <= x.shape[-1]]:
        x = merge(x, length, (tl.arange(0, x.shape[-1]) & length != 0) ^ bool(descending))
    return x


def topk(x, k, dim=None):
    require(k <= x.shape[-1], "`k` is greater than the last axis of ", x)
    best = part(sort(x, dim, True), -1, k, 0)
    return best if k == x.shape[-1] else extreme(best[None], 0, False, False, greater, None)


def bitonic_merge(x, dim=None, descending=False):
    require_last(x, dim)
    return merge(x, x.shape[-1], bool(descending))
