"""References for the real functions: mpmath, with the C library's word on zeros, infinities and NaN."""

import ctypes
import ctypes.util
import math
from collections.abc import Callable

import mpmath as mp
import numpy as np

from .arguments import (
    Sampler,
    angles,
    between,
    edges,
    pairs,
    powers,
    roundings,
    scalings,
    special_pairs,
    special_singles,
)
from .table import F32, Real, Subject, Width

LIBM = ctypes.CDLL(ctypes.util.find_library("m"))

Reference = Callable[..., Real | float]


def from_libm(name: str) -> Callable[..., float]:
    function = LIBM[name]
    function.restype = ctypes.c_double
    return lambda *arguments: float(function(*map(ctypes.c_double, arguments)))


def ordinary(*values: float) -> bool:
    return all(x != 0 and math.isfinite(x) for x in values)


def refined(c_name: str, precise: Reference) -> Reference:
    rough = from_libm(c_name)

    def reference(*arguments: float) -> Real | float:
        estimate = rough(*arguments)
        return precise(*map(Real, arguments)) if ordinary(estimate, *arguments) else estimate

    return reference


def unary(name: str, reference: Reference, sample: Sampler) -> Subject:
    return Subject(name, lambda _, x: reference(x), special_singles, sample)


def binary(name: str, reference: Reference, sample: Sampler = pairs) -> Subject:
    return Subject(name, lambda _, x, y: reference(x, y), special_pairs, sample)


def standard(name: str, sample: Sampler) -> Subject:
    return unary(name, refined(name, getattr(mp, name)), sample)


def rsqrt(x: float) -> Real | float:
    return 1 / mp.sqrt(x) if 0 < x < math.inf else float(1 / np.sqrt(x))


def sinpi(x: float) -> Real | float:
    return mp.sinpi(x) if math.isfinite(x) and x != int(x) else x * 0.0


def erfcx(x: float) -> Real | float:
    if x > 1e10:
        return (1 - 1 / (2 * Real(x) ** 2)) / (x * mp.sqrt(mp.pi))
    return math.inf if x < -30 else mp.exp(Real(x) ** 2) * mp.erfc(x)


def normcdf(x: float) -> Real | float:
    return float(x > 0) if abs(x) > 50 else mp.erfc(-x / mp.sqrt(2)) / 2


def erfcinv(c: Real | float) -> Real | float:
    if not 0 < c < 2:
        return math.copysign(math.inf, 1 - c) if c in (0, 2) else math.nan
    if c >= 1:
        return -erfcinv(2 - Real(c)) if c > 1 else 0.0
    y = mp.sqrt(-mp.log(c)) if c < 0.5 else 1 - Real(c)
    for _ in range(7):
        tail = mp.erfc(y)
        y += mp.log(tail / c) * tail * mp.exp(y * y) * mp.sqrt(mp.pi) / 2
    return y


def erfinv(x: float) -> Real | float:
    if abs(x) < 1e-15:
        return x * mp.sqrt(mp.pi) / 2 if x else x
    return erfcinv(1 - Real(x))


def normcdfinv(p: float) -> Real | float:
    return -mp.sqrt(2) * erfcinv(2 * Real(p))


def lgamma(width: Width, x: float) -> Real | float | None:
    """Leaves out the negative zeros' interval, where CUDA states no bound in ulps."""
    if (-10.001 if width == F32 else -23.0001) < x < -2.2637 and x != int(x):
        return None
    return refined("lgamma", lambda a: mp.loggamma(a).real)(x)


def in_width(function: Callable[..., np.floating]) -> Callable[..., float]:
    """A NumPy function, computed in the width under test."""
    return lambda width, *arguments: float(function(*map(np.dtype(width.code).type, arguments)))


def ldexp(x: float, n: float) -> Real | float:
    return mp.ldexp(x, int(n)) if ordinary(x) else x


EXPONENTS = between(-105, 90, double=(-750, 712))
HYPERBOLIC = between(-90, 90, double=(-712, 712))
UNIT = between(-1, 1)

SUBJECTS = [
    standard("exp", EXPONENTS),
    unary("exp2", refined("exp2", lambda x: 2**x), between(-152, 130, double=(-1080, 1030))),
    unary("exp10", refined("exp10", lambda x: 10**x), between(-46, 39, double=(-325, 310))),
    standard("expm1", between(-40, 90)),
    standard("log", between(0, 4)),
    unary("log2", refined("log2", lambda x: mp.log(x, 2)), between(0, 4)),
    standard("log10", between(0, 4)),
    standard("log1p", between(-1, 3)),
    binary("pow", refined("pow", mp.power), powers),
    unary("cbrt", refined("cbrt", lambda x: mp.sign(x) * mp.cbrt(abs(x))), between(-10, 10)),
    unary("rsqrt", rsqrt, between(0, 4)),
    binary("hypot", refined("hypot", mp.hypot)),
    *(standard(name, angles) for name in ("sin", "cos", "tan")),
    Subject("sincos", lambda _, x: (refined("sin", mp.sin)(x), refined("cos", mp.cos)(x)), special_singles, angles),
    unary("sinpi", sinpi, between(-10, 10)),
    unary("cospi", lambda x: mp.cospi(x) if math.isfinite(x) else math.nan, between(-10, 10)),
    standard("asin", UNIT),
    standard("acos", UNIT),
    standard("atan", between(-10, 10)),
    binary("atan2", refined("atan2", mp.atan2)),
    standard("sinh", HYPERBOLIC),
    standard("cosh", HYPERBOLIC),
    standard("tanh", between(-10, 10, double=(-20, 20))),
    standard("asinh", between(-10, 10)),
    standard("acosh", between(1, 10)),
    standard("atanh", UNIT),
    standard("erf", between(-6, 6)),
    standard("erfc", between(-3, 10.2, double=(-6, 27.5))),
    unary("erfcx", erfcx, between(-10, 30, double=(-27, 50))),
    unary("normcdf", normcdf, between(-15, 6, double=(-39, 9))),
    unary("erfinv", erfinv, UNIT),
    unary("erfcinv", erfcinv, between(0, 2)),
    unary("normcdfinv", normcdfinv, between(0, 1)),
    unary("gamma", refined("tgamma", mp.gamma), between(-45, 36, double=(-185, 172))),
    Subject("lgamma", lgamma, special_singles, between(-40, 40)),
    *(binary(name, from_libm(name)) for name in ("fmod", "remainder", "fdim")),
    unary("round_away", from_libm("round"), between(-10, 10)),
    unary("frexp", math.frexp, between(-10, 10)),
    unary("modf", math.modf, between(-10, 10)),
    Subject(
        "ldexp",
        lambda _, x, n: ldexp(x, n),
        lambda width: [(x, n) for x in edges(width) for n in (0, 1, -1, 2**30, -(2**30))],
        scalings,
    ),
    Subject("nextafter", in_width(np.nextafter), special_pairs, pairs),
    unary("degrees", lambda x: mp.degrees(x) if ordinary(x) else x, between(-10, 10)),
    unary("radians", lambda x: mp.radians(x) if ordinary(x) else x, between(-400, 400)),
    Subject("floordiv", in_width(np.floor_divide), special_pairs, pairs),
    Subject("modulo", in_width(np.remainder), special_pairs, pairs),
    Subject(
        "round_digits",
        # Adding zero drops the sign of a zero, as Numba's rounding through an integer does.
        lambda _, x, n: round(x, int(n)) + 0.0,
        lambda _: [(x, n) for x in (0.0, 2.5, -0.375, 1e30, math.inf, math.nan) for n in (0, 2, -1, 400, -400)],
        roundings,
    ),
]
