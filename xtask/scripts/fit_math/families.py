"""What is fitted, a function for each file. A weight turns a polynomial's error into the result's relative error."""

from collections.abc import Callable, Iterator

import mpmath as mp

from .entries import binary_digits, constant, float32_polynomial, polynomial
from .minimax import Function, Problem, Real


def relative(function: Function, low: Real, high: Real) -> Problem:
    return Problem(function, lambda x: 1 / function(x), Real(low), Real(high))


def remainder_of(function: Function, head: Function, factor: Function, low: Real, high: Real) -> Problem:
    """The P of function(x) = head(x) + factor(x) P(x)."""
    return Problem(
        lambda x: (function(x) - head(x)) / factor(x), lambda x: factor(x) / function(x), Real(low), Real(high)
    )


def in_square(function: Function, head: Function, power: int, high: Real) -> Problem:
    """The P of function(x) = head(x) + x**power P(x**2), for |x| up to `high`."""
    return remainder_of(
        lambda s: function(mp.sqrt(s)), lambda s: head(mp.sqrt(s)), lambda s: mp.sqrt(s) ** power, 0, Real(high) ** 2
    )


def odd(function: Function, high: Real) -> Problem:
    """The P of function(x) = x + x**3 P(x**2)."""
    return in_square(function, lambda x: x, 3, high)


def one(_: Real) -> Real:
    return Real(1)


def constants() -> Iterator[str]:
    yield constant("LN2", mp.ln2)
    yield constant("SHORT_LN2", mp.ln2, spare_bits=11)
    yield constant("LN10", mp.ln10)
    yield constant("LOG2_E", 1 / mp.ln2)
    yield constant("LOG10_E", 1 / mp.ln10)
    yield constant("PI", mp.pi)
    yield constant("HALF_PI", mp.pi / 2)
    yield constant("SQRT_HALF", mp.sqrt(0.5))
    yield constant("TWO_THIRDS", Real(2) / 3)


def exponential() -> Iterator[str]:
    def series(reach: float) -> Problem:
        return remainder_of(mp.exp, lambda r: 1 + r, lambda r: r * r, -reach, reach)

    yield polynomial("EXP", "exp(r) = 1 + r + r**2 P(r), |r| <= ln(2) / 2", (4, 9), lambda _: series(0.3467))
    yield polynomial("EXP_FINE", "The same, with a term more", (5, 10), lambda _: series(0.3467))
    yield float32_polynomial("EXP_WIDE", "The same for |r| <= ln(2)", 5, series(0.6932))
    yield polynomial(
        "EXP2",
        "2**r = 1 + r P(r), |r| <= 1/2",
        (5, 10),
        lambda _: remainder_of(lambda r: 2**r, one, lambda r: r, -0.5, 0.5),
    )


def logarithm() -> Iterator[str]:
    def twice_atanh(s: Real) -> Real:
        return 2 * mp.atanh(s)

    yield float32_polynomial(
        "LOG1P",
        "log(1 + f) = f + f**2 P(f), sqrt(1/2) <= 1 + f <= sqrt(2)",
        8,
        remainder_of(mp.log1p, lambda f: f, lambda f: f * f, -0.2929, 0.4143),
    )
    yield polynomial(
        "ATANH",
        "2 atanh(u / 2) = u + u**3 P(u**2), |u| <= 0.3432",
        (2, 6),
        lambda _: odd(lambda u: twice_atanh(u / 2), 0.3432),
    )
    yield polynomial(
        "ATANH_FINE",
        "2 atanh(s) = 2 s + 2/3 s**3 + s**5 P(s**2), |s| <= 0.1716",
        (2, 6),
        lambda _: in_square(twice_atanh, lambda s: 2 * s + 2 * s**3 / 3, 5, 0.1716),
    )


def roots() -> Iterator[str]:
    yield polynomial(
        "RECIPROCAL_CBRT",
        "m**(-1/3) = P(m), 1/2 <= m <= 4",
        (5, 5),
        lambda _: relative(lambda m: 1 / mp.cbrt(m), 0.5, 4),
    )


def trigonometric() -> Iterator[str]:
    yield "import numpy as np"
    yield constant("QUARTER_TURN", mp.pi / 2, parts=3, rounding="d")
    yield polynomial("SIN", "sin(r) = r + r**3 P(r**2), |r| <= 0.79", (2, 5), lambda _: odd(mp.sin, 0.79))
    yield polynomial("COS", "cos(r) = 1 + r**2 P(r**2)", (3, 6), lambda _: in_square(mp.cos, one, 2, 0.79))
    yield polynomial("TAN", "tan(r) = r + r**3 P(r**2)", (6, 14), lambda _: odd(mp.tan, 0.79))
    yield polynomial(
        "SINPI",
        "sin(pi r) = pi r + r**3 P(r**2), |r| <= 1/4",
        (2, 5),
        lambda _: in_square(mp.sinpi, lambda r: mp.pi * r, 3, 0.25),
    )
    yield polynomial("COSPI", "cos(pi r) = 1 + r**2 P(r**2)", (3, 6), lambda _: in_square(mp.cospi, one, 2, 0.25))
    with mp.workprec(1400):
        yield binary_digits("TWO_OVER_PI", "2 / pi: a word of zeros, then its fraction", 2 / mp.pi, 20)


def inverse_trigonometric() -> Iterator[str]:
    yield polynomial("ASIN", "asin(x) = x + x**3 P(x**2), |x| <= 1/2", (4, 11), lambda _: odd(mp.asin, 0.5))
    yield polynomial("ATAN", "atan(x) = x + x**3 P(x**2), |x| <= 1", (7, 19), lambda _: odd(mp.atan, 1))


def hyperbolic() -> Iterator[str]:
    yield float32_polynomial("TANH", "tanh(x) = x + x**3 P(x**2), |x| <= 0.625", 4, odd(mp.tanh, 0.625))


def erfcx(a: Real) -> Real:
    return mp.exp(a * a) * mp.erfc(a)


def error_function() -> Iterator[str]:
    def scaled(v: Real) -> Real:
        q = v + 0.5
        a = 4 * q / (1 - q)
        return ((a + 0.5) * erfcx(a) - 0.5) / q

    def exponent(q: Real) -> Real:
        a = 2 * q / (1 - q)
        return mp.log(erfcx(a) * (1 + a / 2)) / q

    yield polynomial("ERF", "erf(a) = a + a P(a**2), a <= 1", (6, 11), lambda _: in_square(mp.erf, lambda a: a, 1, 1))
    yield polynomial(
        "LOG_ERFC",
        "log(erfc(1 + d)) = P(d), as far as erf differs from 1",
        (6, 17),
        lambda width: Problem(lambda d: mp.log(mp.erfc(1 + d)), lambda d: mp.erfc(1 + d), Real(0), width.choose(3, 5)),
    )
    yield polynomial(
        "ERFCX",
        "(a + 1/2) erfcx(a) = 1/2 + q P(q - 1/2), q = a / (a + 4), a >= 0",
        (11, 23),
        lambda _: Problem(scaled, lambda v: 2 * v + 1, Real(-0.5), Real(0.5)),
    )
    yield float32_polynomial(
        "LOG_ERFCX",
        "log((1 + a / 2) erfcx(a)) = q P(q), q = a / (a + 2), 0 <= a <= 10.1",
        9,
        Problem(exponent, lambda q: q, Real(0), Real(0.835)),
    )


def erfinv_at(w: Real) -> tuple[Real, Real]:
    """The x with -log(1 - x**2) = w, and erfinv(x)."""
    x = mp.sqrt(-mp.expm1(-w))
    log_complement = -w - mp.log1p(x)
    return x, mp.findroot(lambda y: mp.log(mp.erfc(y)) - log_complement, mp.sqrt(w), tol=1e-70)


def inverse_error_function() -> Iterator[str]:
    def central(d: Real) -> Real:
        x, y = erfinv_at(d + 1)
        return y / x - 1

    def tail(centre: float, low: Real, high: Real) -> Problem:
        def excess(d: Real) -> Real:
            s = (d + centre) ** -2
            return erfinv_at(s * s)[1] / s - 1

        return Problem(excess, one, high**-0.25 - centre, low**-0.25 - centre)

    yield polynomial(
        "CENTRAL",
        "erfinv(x) = x + x P(w - 1), w = -log(1 - x**2) <= 4",
        (8, 19),
        lambda _: Problem(central, one, Real(-1), Real(3)),
    )
    yield polynomial(
        "TAIL",
        "erfinv(x) = s + s P(s**(-1/2) - 9/16), s = sqrt(w), 4 <= w <= 40",
        (9, 30),
        lambda _: tail(9 / 16, Real(4), Real(40)),
    )
    yield polynomial(
        "FAR_TAIL",
        "erfinv(x) = s + s P(s**(-1/2) - 5/16), from there to the smallest subnormal 1 - x**2",
        (5, 14),
        lambda width: tail(5 / 16, Real(40), width.choose(104, 745)),
    )


def gamma_function() -> Iterator[str]:
    def stirling(z: Real) -> Real:
        a = 1 / mp.sqrt(z)
        return a * (mp.loggamma(a) - (a - 0.5) * mp.log(a) + a - mp.log(2 * mp.pi) / 2)

    yield constant("STIRLING_OFFSET", (mp.log(2 * mp.pi) - 1) / 2)
    yield polynomial(
        "STIRLING",
        "lgamma(a) = (a - 1/2) (log(a) - 1) + STIRLING_OFFSET + P(a**-2) / a, a >= 8",
        (1, 6),
        lambda _: Problem(stirling, mp.sqrt, Real(0), Real(1) / 64),
    )
    yield polynomial(
        "RECIPROCAL_GAMMA",
        "1 / gamma(1 + f) = 1 + f P(f), |f| <= 1/2",
        (7, 14),
        lambda _: remainder_of(lambda f: mp.rgamma(1 + f), one, lambda f: f, -0.5, 0.5),
    )
    yield polynomial(
        "LGAMMA",
        "lgamma(2 + f) = f P(f), |f| <= 1/2",
        (8, 18),
        lambda _: relative(lambda f: mp.loggamma(2 + f) / f, -0.5, 0.5),
    )


FAMILIES: dict[str, Callable[[], Iterator[str]]] = {
    family.__name__: family
    for family in (
        constants,
        exponential,
        logarithm,
        roots,
        trigonometric,
        inverse_trigonometric,
        hyperbolic,
        error_function,
        inverse_error_function,
        gamma_function,
    )
}
