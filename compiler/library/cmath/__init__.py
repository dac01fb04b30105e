"""Python's `cmath` for complex64 and complex128. Where CPython raises an error, the value is that of C99."""

from .exponential import cos, cosh, exp, rect, sin, sinh, tan, tanh
from .inverse import acos, acosh, asin, asinh, atan, atanh
from .logarithm import log, log10, sqrt
from .parts import isfinite, isinf, isnan, phase, polar
