"""Python's `math`, and the common additions of CUDA's, each for float32 and float64."""

from .error_function import erf, erfc, erfcx, normcdf
from .exponential import exp, exp2, exp10, expm1
from .gamma_function import gamma, lgamma
from .hyperbolic import acosh, asinh, atanh, cosh, sinh, tanh
from .inverse_error_function import erfcinv, erfinv, normcdfinv
from .inverse_trigonometric import acos, asin, atan, atan2
from .logarithm import log, log1p, log2, log10
from .power import pow
from .remainders import fmod, remainder
from .representation import fdim, frexp, isfinite, isinf, isnan, ldexp, modf, nextafter, round_away
from .roots import cbrt, hypot, rsqrt
from .trigonometric import cos, cospi, degrees, radians, sin, sincos, sinpi, tan
