"""Triton's `libdevice`. A function works in the common type of its arguments."""

import triton.language as tl
from intrinsics import instruction, require, unify

from .elementwise import floats

# The functions that the IR or the math library has under the same name.
DIRECT = (
    "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "ceil", "copysign", "cos", "cosh", "cospi",
    "erf", "erfc", "erfcinv", "erfcx", "erfinv", "exp", "exp10", "exp2", "expm1", "fdim", "floor", "fma", "fmod",
    "hypot", "lgamma", "log", "log10", "log1p", "log2", "nextafter", "normcdf", "normcdfinv", "pow", "remainder",
    "rint", "rsqrt", "sin", "sinh", "sinpi", "sqrt", "tan", "tanh", "trunc",
)
RENAMED = {
    "add_rn": "add",
    "sub_rn": "sub",
    "mul_rn": "mul",
    "div_rn": "div",
    "fma_rn": "fma",
    "sqrt_rn": "sqrt",
    "rsqrt_rn": "rsqrt",
    "nearbyint": "rint",
    "round": "round_away",
    "tgamma": "gamma",
    "fast_dividef": "div",
    "fast_tanf": "tan",
    "fast_powf": "pow",
}
TYPES = {
    "float": tl.float32,
    "double": tl.float64,
    "int": tl.int32,
    "uint": tl.uint32,
    "ll": tl.int64,
    "longlong": tl.int64,
    "ull": tl.uint64,
}
ROUNDINGS = {"rn": "rint", "rz": "trunc", "rd": "floor", "ru": "ceil"}
# The factor before the hardware's function, that function, and the factor after it.
FAST = {
    "fast_sinf": (1.0, "sin.approx", 1.0),
    "fast_cosf": (1.0, "cos.approx", 1.0),
    "fast_expf": (1.4426950408889634, "ex2.approx", 1.0),
    "fast_exp10f": (3.321928094887362, "ex2.approx", 1.0),
    "fast_log2f": (1.0, "lg2.approx", 1.0),
    "fast_logf": (1.0, "lg2.approx", 0.6931471805599453),
    "fast_log10f": (1.0, "lg2.approx", 0.3010299956639812),
}


def direct(name, *args):
    common = floats(args[0]) if len(args) == 1 else args[0]
    for arg in args[1:]:
        common = unify(common, arg)[0]
    return instruction(name, *[unify(arg, floats(common))[0] for arg in args])


def integers(x):
    x = tl.to_tensor(x)
    require(x.dtype.is_int() and x.dtype.primitive_bitwidth >= 32, "expected 32 or 64-bit integers, but this is ", x)
    return x


def converted(x, source, target, rounding):
    """Such as float2int_rd. Those that give a float round to the nearest."""
    x = tl.cast(x, TYPES[source])
    if TYPES[target].is_int():
        return instruction(ROUNDINGS[rounding], x).to(TYPES[target]).to(tl.get_int_dtype(TYPES[target].int_bitwidth, True))
    require(rounding == "rn", "a float can only be rounded to the nearest")
    return x.to(TYPES[target])


def length(args):
    total = args[0]
    for arg in args[1:]:
        total = direct("hypot", total, arg)
    return total


def clz(x):
    return instruction("clz", integers(x))


def popc(x):
    return instruction("popc", integers(x))


def brev(x):
    return instruction("brev", integers(x))


def ffs(x):
    return tl.where(integers(x) == 0, 0, clz(brev(x)) + 1)


def mulhi(x, y):
    return instruction("mulhi", *unify(integers(x), y))


def mul24(x, y):
    return (integers(x) << 8 >> 8) * (integers(y) << 8 >> 8)


def byte_perm(x, y, selector):
    return instruction("byte_perm", *[integers(arg).to(tl.uint32) for arg in (x, y, selector)]).to(tl.int32)


def sad(x, y, z):
    return tl.where(x > y, x - y, y - x) + tl.cast(z, x.dtype)


def hadd(x, y):
    return (integers(x) & y) + ((x ^ y) >> 1)


def rhadd(x, y):
    return (integers(x) | y) - ((x ^ y) >> 1)


def isnan(x):
    return floats(x) != x


def isinf(x):
    return tl.abs(floats(x)) == float("inf")


def finitef(x):
    return tl.abs(floats(x)) < float("inf")


def signbit(x):
    return (direct("copysign", 1.0, x) < 0).to(tl.int32)


def saturatef(x):
    return tl.clamp(floats(x), 0.0, 1.0)


def rcp_rn(x):
    return direct("div", 1.0, x)


def rcbrt(x):
    return rcp_rn(direct("cbrt", x))


def norm3d(*args):
    return length(args)


def rhypot(*args):
    return rcp_rn(length(args))


def llrint(x):
    return direct("rint", x).to(tl.int64)


def llround(x):
    return direct("round_away", x).to(tl.int64)


def ldexp(x, exponent):
    return instruction("ldexp", floats(x), integers(exponent).to(tl.int32))


def double2loint(x):
    return x.to(tl.int64, bitcast=True).to(tl.int32)


def double2hiint(x):
    return (x.to(tl.int64, bitcast=True) >> 32).to(tl.int32)


def hiloint2double(high, low):
    return (high.to(tl.int64) << 32 | low.to(tl.uint32)).to(tl.float64, bitcast=True)


OTHERS = {
    "abs": tl.abs,
    "brev": brev,
    "byte_perm": byte_perm,
    "clz": clz,
    "double2hiint": double2hiint,
    "double2loint": double2loint,
    "ffs": ffs,
    "finitef": finitef,
    "hadd": hadd,
    "hiloint2double": hiloint2double,
    "isfinited": finitef,
    "isinf": isinf,
    "isnan": isnan,
    "ldexp": ldexp,
    "llrint": llrint,
    "llround": llround,
    "mul24": mul24,
    "mulhi": mulhi,
    "norm3d": norm3d,
    "norm4d": norm3d,
    "popc": popc,
    "rcbrt": rcbrt,
    "rcp_rn": rcp_rn,
    "rhadd": rhadd,
    "rhypot": rhypot,
    "rnorm3d": rhypot,
    "rnorm4d": rhypot,
    "sad": sad,
    "saturatef": saturatef,
    "scalbn": ldexp,
    "signbit": signbit,
}


def call(name, *args):
    if name in DIRECT or name in RENAMED:
        return direct(RENAMED[name] if name in RENAMED else name, *args)
    if name in OTHERS:
        return OTHERS[name](*args)
    if name in FAST:
        before, function, after = FAST[name]
        return instruction(function, tl.cast(args[0], tl.float32) * before) * after
    parts = name.replace("_as_", " ").replace("2", " ").replace("_", " ").split()
    is_conversion = len(parts) in (2, 3) and parts[0] in TYPES and parts[1] in TYPES
    require(is_conversion, "`libdevice.", name, "` is not available in a kernel")
    if len(parts) == 2:
        return tl.cast(args[0], TYPES[parts[0]]).to(TYPES[parts[1]], bitcast=True)
    return converted(args[0], *parts)
