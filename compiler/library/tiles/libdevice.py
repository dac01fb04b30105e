"""Triton's `libdevice`. A function works in the common type of its arguments."""

import triton.language as tl
from intrinsics import instruction, require, unify

from . import bessel, rounding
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
CONVERSIONS = {
    source + "2" + target + "_" + mode: (TYPES[source], TYPES[target], mode)
    for source in TYPES
    for target in TYPES
    for mode in ROUNDINGS
}
BIT_CASTS = {source + "_as_" + target: (TYPES[source], TYPES[target]) for source in TYPES for target in TYPES}
DIRECTED = {
    name + "_" + mode: (function, mode)
    for name, function in {
        "add": rounding.add,
        "sub": rounding.sub,
        "mul": rounding.mul,
        "div": rounding.div,
        "fma": rounding.fma,
        "rcp": rounding.rcp,
        "sqrt": rounding.sqrt,
    }.items()
    for mode in ("rd", "ru", "rz")
}
BESSEL = {
    "j0": bessel.j0,
    "j1": bessel.j1,
    "jn": bessel.first_kind,
    "y0": bessel.y0,
    "y1": bessel.y1,
    "yn": bessel.second_kind,
    "cyl_bessel_i0": bessel.i0,
    "cyl_bessel_i1": bessel.i1,
}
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


def unified(args):
    common = args[0]
    for arg in args[1:]:
        common = unify(common, arg)[0]
    return [unify(arg, floats(common))[0] for arg in args]


def direct(name, *args):
    return instruction(name, *unified(args))


def integers(x):
    x = tl.to_tensor(x)
    require(x.dtype.is_int() and x.dtype.primitive_bitwidth >= 32, "expected 32 or 64-bit integers, but this is ", x)
    return x


def signed(x):
    """Triton declares every integer that a conversion gives as signed."""
    return x.to(tl.get_int_dtype(x.dtype.int_bitwidth, True)) if x.dtype.is_int() else x


def converted(x, source, target, mode):
    """Such as float2int_rd."""
    x = tl.cast(x, source)
    if target.is_int():
        return signed(direct(ROUNDINGS[mode], x).to(target))
    return x.to(target) if mode == "rn" else rounding.to_float(x, target, mode)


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


def rcp64h(x):
    """Only the high words of the argument and the result count."""
    return hiloint2double(double2hiint(rcp_rn(hiloint2double(double2hiint(x), 0))), 0)


def rsqrt_rn(x):
    return rcp_rn(direct("sqrt", floats(x).to(tl.float64))).to(floats(x).dtype)


def ilogb(x):
    x = floats(x)
    return tl.where(tl.abs(x) > 0, tl.where(isinf(x), 2**31 - 1, rounding.exponent_of(x)), -(2**31))


def logb(x):
    x = floats(x)
    return tl.where(x == 0, float("-inf"), tl.where(finitef(x), rounding.exponent_of(x), tl.abs(x)))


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
    return (tl.cast(high, tl.int64) << 32 | tl.cast(low, tl.uint32)).to(tl.float64, bitcast=True)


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
    "ilogb": ilogb,
    "isfinited": finitef,
    "isinf": isinf,
    "isnan": isnan,
    "ldexp": ldexp,
    "llrint": llrint,
    "llround": llround,
    "logb": logb,
    "mul24": mul24,
    "mulhi": mulhi,
    "norm3d": norm3d,
    "norm4d": norm3d,
    "popc": popc,
    "rcbrt": rcbrt,
    "rcp64h": rcp64h,
    "rcp_rn": rcp_rn,
    "rhadd": rhadd,
    "rhypot": rhypot,
    "rnorm3d": rhypot,
    "rnorm4d": rhypot,
    "rsqrt_rn": rsqrt_rn,
    "sad": sad,
    "saturatef": saturatef,
    "scalbn": ldexp,
    "signbit": signbit,
}


def call(name, *given):
    args = [tl.to_tensor(arg) for arg in given]
    if name in DIRECT or name in RENAMED:
        return direct(RENAMED[name] if name in RENAMED else name, *args)
    if name in OTHERS:
        return OTHERS[name](*args)
    if name in FAST:
        before, function, after = FAST[name]
        return instruction(function, tl.cast(args[0], tl.float32) * before) * after
    if name in DIRECTED:
        return DIRECTED[name][0](*unified(args), DIRECTED[name][1])
    if name in BESSEL:
        x = floats(args[-1])
        wide = tl.broadcast(integers(args[0]), x.to(tl.float64)) if len(args) == 2 else (x.to(tl.float64),)
        return BESSEL[name](*wide).to(x.dtype)
    if name in BIT_CASTS:
        return signed(tl.cast(args[0], BIT_CASTS[name][0]).to(BIT_CASTS[name][1], bitcast=True))
    require(name in CONVERSIONS, "`libdevice.", name, "` is not available in a kernel")
    return converted(*args, *CONVERSIONS[name])
