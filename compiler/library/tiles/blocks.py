"""Block pointers and tensor descriptors. Each access makes a tile of pointers and its mask."""

import triton.language as tl
from intrinsics import block, compare_swap, instruction, require

from .shapes import along, as_tuple


def described(kind, base, shape, strides, offsets, block_shape, padding):
    shape, strides, offsets = as_tuple(shape), as_tuple(strides), as_tuple(offsets)
    base, block_shape = tl.to_tensor(base), tl.full(as_tuple(block_shape), 0, tl.int32).shape
    require(base.type.is_ptr(), "the base must be one pointer, but it is ", base)
    lengths = [len(each) for each in (shape, strides, offsets)]
    require(lengths == [len(block_shape)] * 3, "the shape, strides, offsets and block shape must have one length")
    return block(kind, base, shape, strides, [tl.cast(at, tl.int32) for at in offsets], block_shape, padding)


def reach(block, indices, checked):
    """The pointers for these indices along each axis, and which are within the shape along `checked`."""
    pointers, inside = block.base, True
    for axis in tl.static_range(len(indices)):
        pointers += indices[axis].to(tl.int64) * block.strides[axis]
        if axis in checked:
            inside &= (indices[axis] >= 0) & (indices[axis] < block.shape[axis])
    return pointers, inside


def window(block, offsets, checked):
    shape = block.block_shape
    require(len(offsets) == len(shape), "there must be an offset for each axis of the block")
    pointers, inside = reach(block, [offsets[axis] + along(axis, shape) for axis in range(len(shape))], checked)
    return tl.broadcast_to(pointers, shape), inside


def filling(option, dtype):
    require(option in (None, "", "zero") or option == "nan" and dtype.is_floating(), "the padding is 'zero' or 'nan'")
    return float("nan") if option == "nan" else 0


def make_block_ptr(base, shape, strides, offsets, block_shape, order):
    return described("block", base, shape, strides, offsets, block_shape, None)


def advance(base, offsets):
    offsets = as_tuple(offsets)
    require(len(offsets) == len(base.offsets), "there must be an offset for each axis of the block")
    moved = [base.offsets[axis] + tl.cast(offsets[axis], tl.int32) for axis in range(len(offsets))]
    return block("block", base.base, base.shape, base.strides, moved, base.block_shape, None)


def checked_window(pointer, mask, boundary_check):
    require(mask is None, "a block pointer takes a `boundary_check`, not a `mask`")
    checked = () if boundary_check is None else as_tuple(boundary_check)
    require(not [axis for axis in checked if not 0 <= axis < len(pointer.shape)], "this is not an axis of the block")
    return window(pointer, pointer.offsets, [axis for axis in range(len(pointer.shape)) if among(axis, checked)])


def among(axis, axes):
    return bool([own for own in axes if own == axis])


def load_block(pointer, mask, other, boundary_check, padding_option):
    require(other is None, "a block pointer takes a `padding_option`, not `other`")
    padding = filling(padding_option, pointer.base.dtype.element_ty)
    return tl.load(*checked_window(pointer, mask, boundary_check), padding)


def store_block(pointer, value, mask, boundary_check):
    pointers, inside = checked_window(pointer, mask, boundary_check)
    tl.store(pointers, value, inside)


def make_tensor_descriptor(base, shape, strides, block_shape, padding_option="zero"):
    shape, strides = [tl.cast(extent, tl.int32) for extent in shape], [tl.cast(stride, tl.int64) for stride in strides]
    return described("descriptor", base, shape, strides, (0,) * len(shape), block_shape, padding_option)


def clipped(desc, offsets):
    return window(desc, offsets, range(len(offsets)))


def rows(desc, x_offsets, y_offset):
    require(len(desc.shape) == 2 and desc.block_shape[0] == 1, "the block must be one row of a matrix")
    return reach(desc, (x_offsets[:, None], y_offset + along(1, desc.block_shape)), (0, 1))


def descriptor_load(desc, offsets):
    return tl.load(*clipped(desc, offsets), filling(desc.padding, desc.dtype))


def descriptor_gather(desc, x_offsets, y_offset):
    return tl.load(*rows(desc, x_offsets, y_offset), filling(desc.padding, desc.dtype))


def write(function, place, value):
    require(value.shape == place[0].shape, "the value must have the block's shape, but it is ", value)
    function(place[0], value, place[1])


def descriptor_store(desc, offsets, value):
    write(tl.store, clipped(desc, offsets), value)


def descriptor_scatter(desc, value, x_offsets, y_offset):
    write(tl.store, rows(desc, x_offsets, y_offset), value)


def descriptor_atomic_add(desc, offsets, value):
    write(tl.atomic_add, clipped(desc, offsets), value)


def atomic_extreme(name, pointers, value, pending):
    """Only a descriptor has the least and the greatest of 16-bit floats."""
    old, pending = tl.zeros(value.shape, value.dtype), tl.broadcast_to(pending, value.shape)
    while tl.max(pending) > 0:
        seen = compare_swap(pointers, old, instruction(name, old, value), pending)
        old, pending = seen, pending & (seen.to(tl.uint16, bitcast=True) != old.to(tl.uint16, bitcast=True))


def atomic_min(pointers, value, mask):
    dtype = pointers.dtype.element_ty
    if dtype in (tl.float16, tl.bfloat16):
        return atomic_extreme("min", pointers, value.to(dtype), mask)
    tl.atomic_min(pointers, value, mask)


def atomic_max(pointers, value, mask):
    dtype = pointers.dtype.element_ty
    if dtype in (tl.float16, tl.bfloat16):
        return atomic_extreme("max", pointers, value.to(dtype), mask)
    tl.atomic_max(pointers, value, mask)


def descriptor_atomic_min(desc, offsets, value):
    write(atomic_min, clipped(desc, offsets), value)


def descriptor_atomic_max(desc, offsets, value):
    write(atomic_max, clipped(desc, offsets), value)


def descriptor_atomic_and(desc, offsets, value):
    write(tl.atomic_and, clipped(desc, offsets), value)


def descriptor_atomic_or(desc, offsets, value):
    write(tl.atomic_or, clipped(desc, offsets), value)


def descriptor_atomic_xor(desc, offsets, value):
    write(tl.atomic_xor, clipped(desc, offsets), value)


load_tensor_descriptor, store_tensor_descriptor = descriptor_load, descriptor_store
