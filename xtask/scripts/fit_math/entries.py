"""The kinds of entry in a fitted file, each printed as Python source with a value for float32 and for float64."""

import struct
import textwrap
from collections.abc import Callable
from dataclasses import dataclass

import mpmath as mp

from .minimax import Problem, Real, fit, rounded


@dataclass(frozen=True)
class Width:
    name: str
    bits: int

    def choose(self, single: float, double: float) -> Real:
        return Real(single if self.bits == 24 else double)

    def literal(self, value: Real) -> str:
        """The shortest decimal that reads back as the value in this width."""
        if self.bits == 53:
            return repr(float(value))
        decimals = (float(f"{float(value):.{digits}e}") for digits in range(9))
        return repr(next(d for d in decimals if struct.pack("f", d) == struct.pack("f", float(value))))


WIDTHS = (Width("float32", 24), Width("float64", 53))


def polynomial(name: str, meaning: str, degrees: tuple[int, int], problem: Callable[[Width], Problem]) -> str:
    tuples = (coefficient_tuple(problem(width), degree, width) for width, degree in zip(WIDTHS, degrees, strict=True))
    body = textwrap.indent("".join(f"{text},\n" for text in tuples), "    ")
    return f"# {meaning}\n{name} = (\n{body})"


def float32_polynomial(name: str, meaning: str, degree: int, problem: Problem) -> str:
    """A polynomial that float64 has no use for."""
    return f"# {meaning}\n{name} = {coefficient_tuple(problem, degree, WIDTHS[0])}"


def coefficient_tuple(problem: Problem, degree: int, width: Width) -> str:
    coefficients, error = fit(problem, degree, width.bits)
    rows = "".join(f"    {width.literal(c)},\n" for c in coefficients)
    return f"(  # {width.name}, error 2**{float(mp.log(error, 2)):.1f}\n{rows})"


def constant(name: str, value: Real, parts: int = 2, rounding: str = "n", spare_bits: int = 0) -> str:
    """A constant as a sum of floats. The first has `spare_bits` trailing zeros, so small multiples of it are exact."""
    lines, rests = [], dict.fromkeys(WIDTHS, value)
    for suffix in ("", "_LOW", "_LOWEST")[:parts]:
        literals = []
        for width in WIDTHS:
            part = rounded(rests[width], width.bits - (0 if suffix else spare_bits), rounding)
            rests[width] -= part
            literals.append(width.literal(part))
        lines.append(f"{name}{suffix} = ({', '.join(literals)})")
    return "\n".join(lines)


def binary_digits(name: str, meaning: str, value: Real, words: int) -> str:
    """A table of 64-bit words: the value's integer part, then its fraction."""
    digits = int(mp.ldexp(value, 64 * (words - 1)))
    rows = "".join(f"        0x{(digits >> 64 * i) % 2**64:016X},\n" for i in reversed(range(words)))
    return f"# {meaning}\n{name} = np.array(\n    [\n{rows}    ],\n    dtype=np.uint64,\n)"
