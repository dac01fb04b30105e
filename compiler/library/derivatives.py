"""The derivatives of the math functions.

`of_f` takes the arguments of `f` and then its result. For each float of the result it gives the slope along each
float of the arguments.
"""

from cmath import exponential as complex_exponential
from cmath.logarithm import log as complex_log
from cmath.logarithm import sqrt as complex_sqrt
from math.error_function import erfcx
from math.exponential import exp
from math.hyperbolic import cosh, sinh
from math.logarithm import log
from math.power import pow
from math.representation import frexp, ldexp
from math.roots import hypot
from math.trigonometric import cospi, sinpi

from intrinsics import float64, like, rint, select, sqrt
from numba import complex64, complex128, cuda

from collectives import ALL, last_of, scan_lanes, scan_warp
from operators import complex_div, complex_pow, float_powi

PI = 3.141592653589793
LN2 = 0.6931471805599453
LN10 = 2.302585092994046
ROOT_PI = 1.772453850905516
ROOT_TWO_PI = 2.5066282746310002


def of_exp(x, y):
    return y


def of_exp2(x, y):
    return y * LN2


def of_exp10(x, y):
    return y * LN10


def of_expm1(x, y):
    return exp(x)


def of_log(x, y):
    return 1.0 / x


def of_log2(x, y):
    return 1.0 / LN2 / x


def of_log10(x, y):
    return 1.0 / LN10 / x


def of_log1p(x, y):
    return 1.0 / (1.0 + x)


def of_pow(x, y, power):
    along_x = select(y == 0.0, like(x, 0.0), y * pow(x, y - 1.0))
    return along_x, select(x == 0.0 and y >= 0.0, like(x, 0.0), power * log(x))


def of_float_powi(x, n, power):
    slope = select(n == 0, like(x, 0.0), like(x, n) * float_powi(x, n - 1))
    return analytic(slope) if isinstance(x, (complex64, complex128)) else slope


def of_cbrt(x, y):
    return 1.0 / (3.0 * y * y)


def of_rsqrt(x, y):
    return -0.5 * y / x


def of_hypot(x, y, length):
    divisor = select(length == 0.0, like(x, 1.0), length)
    return x / divisor, y / divisor


def of_sincos(x, both):
    return both[1], -both[0]


def of_tan(x, y):
    return 1.0 + y * y


def of_sinpi(x, y):
    return PI * cospi(x)


def of_cospi(x, y):
    return -PI * sinpi(x)


def of_degrees(x, y):
    return like(x, 180.0 / PI)


def of_radians(x, y):
    return like(x, PI / 180.0)


def of_asin(x, y):
    return 1.0 / sqrt((1.0 - x) * (1.0 + x))


def of_acos(x, y):
    return -of_asin(x, y)


def of_atan(x, y):
    return 1.0 / (1.0 + x * x)


def of_atan2(y, x, angle):
    length = hypot(x, y)
    divisor = select(length == 0.0, like(x, 1.0), length)
    return x / divisor / divisor, -y / divisor / divisor


def of_sinh(x, y):
    return cosh(x)


def of_cosh(x, y):
    return sinh(x)


def of_tanh(x, y):
    """1 - y * y would lose all its digits in the tails."""
    decay = exp(-2.0 * abs(x))
    return 4.0 * decay / ((1.0 + decay) * (1.0 + decay))


def of_asinh(x, y):
    return 1.0 / hypot(x, like(x, 1.0))


def of_acosh(x, y):
    return 1.0 / (sqrt(x - 1.0) * sqrt(x + 1.0))


def of_atanh(x, y):
    return 1.0 / ((1.0 - x) * (1.0 + x))


def of_erf(x, y):
    return 2.0 / ROOT_PI * exp(-x * x)


def of_erfc(x, y):
    return -of_erf(x, y)


def of_erfcx(x, y):
    """The two terms cancel for a large x, where the asymptotic series takes over."""
    wide = float64(x)
    if wide < 100.0:
        return like(x, 2.0 * wide * erfcx(wide) - 2.0 / ROOT_PI)
    step = 1.0 / (wide * wide)
    return like(x, -step / ROOT_PI * (1.0 - step * (1.5 - step * (3.75 - step * 13.125))))


def of_normcdf(x, y):
    return exp(-0.5 * x * x) / ROOT_TWO_PI


def of_erfinv(x, y):
    return 0.5 * ROOT_PI * exp(y * y)


def of_erfcinv(x, y):
    return -of_erfinv(x, y)


def of_normcdfinv(x, y):
    return ROOT_TWO_PI * exp(0.5 * y * y)


def of_lgamma(x, y):
    """The digamma function: reflected to the right, moved up by its recurrence, and then Stirling's series."""
    at, total = float64(x), float64(0.0)
    if at < 0.0:
        at, total = 1.0 - at, -PI * cospi(at) / sinpi(at)
    for _ in range(16):
        if at < 16.0:
            at, total = at + 1.0, total - 1.0 / at
    step = 1.0 / (at * at)
    series = step * (1 / 12 - step * (1 / 120 - step * (1 / 252 - step * (1 / 240 - step / 132))))
    return like(x, total + log(at) - 0.5 / at - series)


def of_gamma(x, y):
    return y * of_lgamma(x, y)


def of_fmod(x, y, rest):
    return like(x, 1.0), -rint((x - rest) / y)


of_remainder = of_float_mod = of_fmod


def of_float_floordiv(x, y, whole):
    return 0.0, 0.0


def of_round_away(x, y):
    return 0.0


def of_round_digits(x, n, y):
    return 0.0


def of_nextafter(x, toward, y):
    return 1.0, 0.0


def of_fdim(x, y, difference):
    slope = like(x, select(x > y, 1.0, select(x == y, 0.5, 0.0)))
    return slope, -slope


def of_modf(x, parts):
    return 1.0, 0.0


def of_frexp(x, parts):
    return ldexp(like(x, 1.0), -frexp(x)[1])


def of_ldexp(x, n, y):
    return ldexp(like(x, 1.0), n)


def analytic(*slopes):
    """The Cauchy-Riemann equations, for a function with these complex derivatives."""
    real = imag = ()
    for slope in slopes:
        real += (slope.real, -slope.imag)
        imag += (slope.imag, slope.real)
    return real, imag


def inverse(z):
    size = hypot(z.real, z.imag)
    return complex(z.real / size / size, -z.imag / size / size)


def one_minus(z):
    """Unlike the subtraction, this keeps the side of a branch cut."""
    return complex(1.0 - z.real, -z.imag)


def one_plus(z):
    return complex(1.0 + z.real, z.imag)


def of_complex_abs(z, size):
    return of_hypot(z.real, z.imag, size)


def of_complex_phase(z, angle):
    along_imag, along_real = of_atan2(z.imag, z.real, angle)
    return along_real, along_imag


def of_complex_polar(z, both):
    return of_complex_abs(z, both[0]), of_complex_phase(z, both[1])


def of_complex_rect(length, angle, z):
    turn = complex_exponential.rect(like(angle, 1.0), angle)
    return (turn.real, -z.imag), (turn.imag, z.real)


def of_complex_div(a, b, ratio):
    return analytic(inverse(b), -ratio * inverse(b))


def of_complex_pow(a, b, power):
    zero = a * 0.0
    if a.real == 0.0 and a.imag == 0.0 and b.real >= 1.0:
        return analytic(zero + 1.0 if b == 1.0 else zero, zero)
    return analytic(b * complex_pow(a, b - 1.0), power * complex_log(a))


def of_complex_exp(z, y):
    return analytic(y)


def of_complex_log(z, y):
    return analytic(inverse(z))


def of_complex_log10(z, y):
    return analytic(inverse(z) * (1.0 / LN10))


def of_complex_sqrt(z, y):
    return analytic(0.5 * inverse(y))


def of_complex_sin(z, y):
    return analytic(complex_exponential.cos(z))


def of_complex_cos(z, y):
    return analytic(-complex_exponential.sin(z))


def of_complex_tan(z, y):
    return analytic(1.0 + y * y)


def of_complex_sinh(z, y):
    return analytic(complex_exponential.cosh(z))


def of_complex_cosh(z, y):
    return analytic(complex_exponential.sinh(z))


def of_complex_tanh(z, y):
    return analytic(1.0 - y * y)


def arcsine_slope(z):
    return inverse(complex_sqrt(one_minus(z)) * complex_sqrt(one_plus(z)))


def of_complex_asin(z, y):
    return analytic(arcsine_slope(z))


def of_complex_acos(z, y):
    return analytic(-arcsine_slope(z))


def of_complex_atan(z, y):
    return analytic(inverse(1.0 + z * z))


def of_complex_asinh(z, y):
    return analytic(arcsine_slope(complex(-z.imag, z.real)))


def of_complex_acosh(z, y):
    return analytic(inverse(complex_sqrt(complex(z.real - 1.0, z.imag)) * complex_sqrt(one_plus(z))))


def of_complex_atanh(z, y):
    return analytic(inverse(one_minus(z) * one_plus(z)))


def add(a, b):
    return a + b


def sum_of_all(value, whole_block):
    """`cuda.warp.sum` or `cuda.block.sum`, where no thread has returned. It adds in their order."""
    lanes, scanned = scan_warp(value, add)
    if not whole_block:
        return cuda.shfl_sync(ALL, scanned, last_of(lanes))
    size, lane = cuda.blockDim, cuda.laneid
    thread = (cuda.threadIdx.z * size.y + cuda.threadIdx.y) * size.x + cuda.threadIdx.x
    last_warp = (size.x * size.y * size.z - 1) >> 5 & 31
    totals = cuda.shared.array(33, value.dtype)
    if lane == last_of(lanes):
        totals[thread >> 5 & 31] = scanned
    cuda.syncthreads()
    if thread < 32:
        total = scan_lanes(totals[min(lane, last_warp)], add, lambda start: start - 1 if lane <= last_warp else -1)
        if lane == last_warp:
            totals[32] = total
    cuda.syncthreads()
    return totals[32]
