"""The conversions that the IR lacks, and the scaled formats that are made of them."""

import triton.language as tl
from intrinsics import instruction, require

from .shapes import interleave


def bits_of(x):
    return x.to(tl.get_int_dtype(x.dtype.primitive_bitwidth, False), bitcast=True)


def from_float8(x, dtype):
    """An e5m2 is the top of a float16. An e4m3 fits one whose bias is 8 greater."""
    bits = bits_of(x).to(tl.uint32)
    if x.dtype == tl.float8e5:
        return (bits << 8).to(tl.uint16).to(tl.float16, bitcast=True).to(dtype)
    half = ((bits & 0x80) << 8 | (bits & 0x7F) << 7).to(tl.uint16).to(tl.float16, bitcast=True)
    value = instruction("mul", half.to(tl.float32), 256.0)
    return tl.where(bits & 0x7F == 0x7F, float("nan"), value).to(dtype)


def to_odd(x):
    """A float32 that rounds to any shorter type as x itself does."""
    if x.dtype.is_int() and x.dtype.primitive_bitwidth == 32:
        sticky = x >> 8 << 8 | (x & 0xFF != 0).to(x.dtype) << 8
        return tl.where(tl.abs(x).to(tl.uint32) < 1 << 24, x, sticky).to(tl.float32)
    if x.dtype.primitive_bitwidth < 64:
        return x.to(tl.float32)
    if x.dtype.is_int():
        x = tl.where(tl.abs(x).to(tl.uint64) < 1 << 53, x, x >> 11 << 11 | (x & 0x7FF != 0).to(x.dtype) << 11)
    wide = x.to(tl.float64)
    near = wide.to(tl.float32)
    cut = bits_of(near) - (tl.abs(near) > tl.abs(wide))
    return (cut | (near != wide)).to(tl.float32, bitcast=True)


def to_bfloat16(x, dtype):
    return to_odd(x).to(tl.bfloat16)


def to_float8(x, dtype):
    """To the nearest, and to the greatest finite number from beyond it."""
    fraction, bias, greatest = (3, 7, 448.0) if dtype == tl.float8e4nv else (2, 15, 57344.0)
    x, lost = to_odd(x), 23 - fraction
    size = tl.minimum(tl.abs(x), greatest)
    rounded = bits_of(size) + ((1 << lost - 1) - 1) + (bits_of(size) >> lost & 1)
    normal = (rounded >> lost) - (127 - bias << fraction)
    # The last bit of this sum is worth the least subnormal.
    shift = tl.to_tensor(2.0 ** (lost + 1 - bias))
    subnormal = bits_of(size + shift) - bits_of(shift)
    bits = tl.where(size < 2.0 ** (1 - bias), subnormal, normal) | bits_of(x) >> 31 << 7
    return tl.where(x != x, 0x7F, bits).to(tl.uint8).to(dtype, bitcast=True)


def toward_zero(x, dtype):
    if x.dtype == dtype:
        return x
    is_shorter = dtype.is_floating() and dtype.primitive_bitwidth < x.dtype.primitive_bitwidth
    require(x.dtype.is_floating() and is_shorter, "only a cast to a shorter float has a rounding")
    near = x.to(dtype)
    return (bits_of(near) - (tl.abs(near.to(x.dtype)) > tl.abs(x))).to(dtype, bitcast=True)


def from_float4(nibbles):
    """An e2m1 fits a float16 whose bias is 14 greater."""
    bits = nibbles.to(tl.uint16)
    return ((bits & 8) << 12 | (bits & 7) << 9).to(tl.float16, bitcast=True).to(tl.float32) * 2.0**14


def scaled(x, scale, format, is_packed_along_k, dtype):
    """The numbers of a matrix whose last axis is k."""
    if format == "e2m1":
        packed = x if is_packed_along_k else tl.trans(x)
        x = interleave(from_float4(packed & 15), from_float4(packed >> 4))
        x = x if is_packed_along_k else tl.trans(x)
    else:
        types = (("e4m3", tl.float8e4nv), ("e5m2", tl.float8e5), ("bf16", tl.bfloat16), ("fp16", tl.float16))
        own = [pair[1] for pair in types if pair[0] == format]
        require(own, "the format is e2m1, e4m3, e5m2, bf16 or fp16")
        x = x.to(own[0], bitcast=True).to(tl.float32)
    if scale is None:
        return x.to(dtype)
    if scale.dtype.is_int():
        exponent = bits_of(scale).to(tl.uint32)
        power = tl.maximum(exponent << 23, 1 << 22).to(tl.float32, bitcast=True)
        scale = tl.where(exponent == 0xFF, float("nan"), power)
    groups = tl.reshape(x, scale.shape + (x.shape[-1] // scale.shape[-1],))
    return tl.reshape(groups * tl.expand_dims(scale.to(tl.float32), -1), x.shape).to(dtype)


def dot_scaled(
    lhs,
    lhs_scale,
    lhs_format,
    rhs,
    rhs_scale,
    rhs_format,
    acc=None,
    fast_math=False,
    lhs_k_pack=True,
    rhs_k_pack=True,
    out_dtype=tl.float32,
):
    dtype = tl.float16 if "fp16" in (lhs_format, rhs_format) else tl.bfloat16
    right = scaled(tl.trans(rhs), rhs_scale, rhs_format, rhs_k_pack, dtype)
    return tl.dot(scaled(lhs, lhs_scale, lhs_format, lhs_k_pack, dtype), tl.trans(right), acc)
