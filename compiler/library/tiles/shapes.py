"""Making tensors, and rearranging their elements."""

import triton.language as tl
from intrinsics import gather as gather_numbered
from intrinsics import in_range, part, require


def as_tuple(value):
    return value if isinstance(value, tuple) else (value,)


def axis_of(axis, rank):
    require(-rank <= axis < rank, "this axis is out of range for the tensor")
    return axis % rank


def along(axis, shape):
    """Each element's index along one axis, for a tensor of this shape."""
    return tl.reshape(tl.arange(0, shape[axis]), (shape[axis],) + (1,) * (len(shape) - 1 - axis))


def zeros(shape, dtype):
    return tl.full(shape, 0, dtype)


def zeros_like(input):
    return tl.full(input.shape, 0, input.dtype)


def ravel(x, can_reorder=False):
    return tl.reshape(x, x.numel)


def item(input):
    require(input.numel == 1, "`item` needs one element, but this is ", input)
    return tl.reshape(input, ())


def expand_dims(input, axis):
    input = tl.to_tensor(input)
    shape, rank = input.shape, len(input.shape) + len(as_tuple(axis))
    added = [axis_of(one, rank) for one in as_tuple(axis)]
    for at in tl.static_range(rank):
        if at in added:
            shape = shape[:at] + (1,) + shape[at:]
    require(len(shape) == rank, "`expand_dims` is given an axis twice")
    return tl.reshape(input, shape)


def join(a, b):
    a, b = tl.broadcast(a, b)
    require(a.dtype == b.dtype, "`join` needs one type, but these are ", a, " and ", b)
    return tl.where(tl.arange(0, 2) == 0, expand_dims(a, -1), expand_dims(b, -1))


def split(a):
    require(a.shape[-1:] == (2,), "`split` needs a last axis of 2, but this is ", a)
    return [tl.reshape(part(a, -1, 1, half), a.shape[:-1]) for half in (0, 1)]


def interleave(a, b):
    pairs = join(a, b)
    return tl.reshape(pairs, pairs.shape[:-2] + (2 * pairs.shape[-2],)) if len(pairs.shape) > 1 else pairs


def cat(input, other, can_reorder=False):
    require(len(input.shape) == 1 and input.type == other.type, "`cat` needs two vectors of one type and length")
    return ravel(tl.trans(join(input, other)))


def flip(x, dim=None):
    axis = -1 if dim is None else dim
    return part(x, axis, x.shape[axis], x.shape[axis] - 1)


def gather(src, index, axis):
    rank = len(src.shape)
    axis = axis_of(axis, rank)
    require(index.dtype.is_int(), "the index must be integers, but it is ", index)
    others = [shape[:axis] + shape[axis + 1 :] for shape in (src.shape, index.shape)]
    require(len(index.shape) == rank and others[0] == others[1], "`gather` can't index ", src, " with ", index)
    in_range(index.to(tl.uint64) < src.shape[axis], "an index of `gather` is out of range")
    number = 0
    for at in tl.static_range(rank):
        number = number * src.shape[at] + (index.to(tl.int32) if at == axis else along(at, index.shape))
    return gather_numbered(src, number)
