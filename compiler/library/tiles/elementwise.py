"""Functions of each element, and the hints, which are ignored."""

import triton.language as tl
from intrinsics import each_element, instruction, part, require, unify

LOG2_E = 1.4426950408889634


def floats(x):
    x = tl.to_tensor(x)
    require(x.dtype.is_floating(), "expected floats, but this is ", x)
    return x


def signed_and_unsigned(dtype):
    return get_int_dtype(dtype.primitive_bitwidth, True), get_int_dtype(dtype.primitive_bitwidth, False)


def get_int_dtype(bitwidth, signed):
    types = (tl.int8, tl.int16, tl.int32, tl.int64) if signed else (tl.uint8, tl.uint16, tl.uint32, tl.uint64)
    return [dtype for dtype in types + (tl.int1,) if dtype.primitive_bitwidth == bitwidth][0]


def by_width(x, exact, rough):
    """A float32 gets the hardware's approximation."""
    x = floats(x)
    return instruction(exact if x.dtype == tl.float64 else rough, x)


def exp(x):
    x = floats(x)
    if x.dtype == tl.float64:
        return instruction("exp", x)
    return instruction("exp2.gradual", instruction("mul", x.to(tl.float32), tl.to_tensor(LOG2_E))).to(x.dtype)


def exp2(x):
    return by_width(x, "exp2", "ex2.approx")


def sqrt(x):
    return by_width(x, "sqrt", "sqrt.approx")


def rsqrt(x):
    return by_width(x, "rsqrt", "rsqrt.approx")


def sqrt_rn(x):
    return instruction("sqrt", floats(x))


def log(x):
    return instruction("log", floats(x))


def log2(x):
    return instruction("log2", floats(x))


def sin(x):
    return instruction("sin", floats(x))


def cos(x):
    return instruction("cos", floats(x))


def erf(x):
    return instruction("erf", floats(x))


def floor(x):
    return instruction("floor", floats(x))


def ceil(x):
    return instruction("ceil", floats(x))


def sigmoid(x):
    return 1 / (1 + exp(-x))


def abs(x):
    x = tl.to_tensor(x)
    if x.dtype.is_floating():
        return instruction("abs", x)
    return tl.where(x < 0, -x, x) if x.dtype.is_int_signed() else x


def fdiv(x, y, ieee_rounding=False):
    return floats(x) / floats(y)


def div_rn(x, y):
    return instruction("div", *unify(floats(x), floats(y)))


def remainder(x, y):
    """As Triton has it, which is not `fmod` once the quotient is too large to be exact."""
    rest = instruction("fma", -instruction("trunc", instruction("div", x, y)), y, x)
    return tl.where(abs(y) == float("inf"), x, rest)


def fma(x, y, z):
    x, y = unify(tl.to_tensor(x), tl.to_tensor(y))
    z, x = unify(tl.to_tensor(z), x)
    return instruction("fma", floats(x), y.to(x.dtype), z)


def umulhi(x, y):
    x, y = unify(tl.to_tensor(x), tl.to_tensor(y))
    require(x.dtype.is_int() and x.dtype.primitive_bitwidth >= 32, "expected 32 or 64-bit integers, but this is ", x)
    unsigned = signed_and_unsigned(x.dtype)[1]
    return instruction("mulhi", x.to(unsigned), y.to(unsigned)).to(x.dtype)


def without_bfloat16(x):
    x = tl.to_tensor(x)
    return x.to(tl.float32) if x.dtype == tl.bfloat16 else x


def extreme(name, x, y, propagate_nan):
    x, y = unify(without_bfloat16(x), without_bfloat16(y))
    best = instruction(name, x, y)
    if propagate_nan and x.dtype.is_floating():
        return tl.where((x != x) | (y != y), float("nan"), best)
    return best


def minimum(x, y, propagate_nan=False):
    return extreme("min", x, y, propagate_nan)


def maximum(x, y, propagate_nan=False):
    return extreme("max", x, y, propagate_nan)


def clamp(x, min, max, propagate_nan=False):
    return minimum(maximum(x, min, propagate_nan), max, propagate_nan)


def add(x, y, sanitize_overflow=True):
    return x + y


def sub(x, y, sanitize_overflow=True):
    return x - y


def mul(x, y, sanitize_overflow=True):
    return x * y


def logical_and(x, y):
    return tl.cast(x, tl.int1) & tl.cast(y, tl.int1)


def logical_or(x, y):
    return tl.cast(x, tl.int1) | tl.cast(y, tl.int1)


def cdiv(x, div):
    return tl.to_tensor((x + (div - 1)) // div)


def swizzle2d(i, j, size_i, size_j, size_g):
    """The place that has the same number when bands of size_g rows are counted down their columns."""
    number, per_band = i * size_j + j, size_g * size_j
    top, within = number // per_band * size_g, number % per_band
    height = minimum(size_i - top, size_g)
    return top + within % height, within // height


def atomic_extreme(is_max, pointer, val, mask, sem, scope):
    """Floats that aren't negative are ordered as their bits are, and the others in reverse."""
    dtype = pointer.dtype.element_ty
    signed, unsigned = signed_and_unsigned(dtype)
    bits = tl.cast(val, dtype).to(signed, bitcast=True)
    mask = True if mask is None else mask
    alike, reverse = (tl.atomic_max, tl.atomic_min) if is_max else (tl.atomic_min, tl.atomic_max)
    positive = alike(pointer.to(tl.pointer_type(signed)), bits, mask & (bits >= 0), sem, scope)
    negative = reverse(pointer.to(tl.pointer_type(unsigned)), bits, mask & (bits < 0), sem, scope)
    return tl.where(bits < 0, negative.to(signed), positive).to(dtype, bitcast=True)


def map_elementwise(scalar_fn, *args, pack=1):
    """A pack is neighbours in C order."""
    if pack == 1:
        return each_element(scalar_fn, *args)
    whole = args[0]
    for arg in args:
        whole = tl.broadcast(whole, arg)[0]
    require(pack > 0 and whole.numel % pack == 0, "`pack` must divide the number of elements of ", whole)
    packs = [tl.reshape(tl.broadcast_to(arg, whole.shape), whole.numel // pack, pack) for arg in args]
    pieces = each_element(scalar_fn, *[part(own, 1, 1, at) for own in packs for at in range(pack)])
    require(isinstance(pieces, tuple) and len(pieces) % pack == 0, "the function must return `pack` values a result")
    results = ()
    for first in tl.static_range(0, len(pieces), pack):
        joined = pieces[first]
        for at in tl.static_range(1, pack):
            joined = tl.where(tl.arange(0, pack) == at, pieces[first + at], joined)
        results += (tl.reshape(joined, whole.shape),)
    return results


def multiple_of(input, values):
    return input


def condition(arg1, disable_licm=False):
    return arg1


def assume(cond):
    pass


def static_print(*values, sep=" ", end="\n", file=None, flush=False):
    pass


def debug_barrier():
    """The compiler has placed every barrier that matters, and launches on a stream don't overlap."""


max_contiguous = max_constancy = multiple_of
gdc_wait = gdc_launch_dependents = debug_barrier
