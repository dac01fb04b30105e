"""The xoroshiro128+ generator of Blackman and Vigna, with the streams of `numba.cuda.random`."""

from math.fitted.constants import PI
from math.logarithm import log
from math.trigonometric import cos

from intrinsics import float32, float64, select, sqrt, uint64

# The polynomial in the generator's step that equals 2**64 steps, low word first.
JUMP_LOW = 0xBEAC0467EBA5FACB
JUMP_HIGH = 0xD86B048B86AA9922

UNIT = 2.0**-53
LARGEST_FLOAT32_BELOW_ONE = 1.0 - 2.0**-24
TURN = 2.0 * PI[1]


def rotate_left(word, count):
    return (word << count) | (word >> (64 - count))


def step(s0, s1):
    mixed = s0 ^ s1
    return rotate_left(s0, 55) ^ mixed ^ (mixed << 14), rotate_left(mixed, 36)


def init_xoroshiro128p_state(states, index, seed):
    """Sets both words to the first output of SplitMix64."""
    word = uint64(seed) + 0x9E3779B97F4A7C15
    word = (word ^ (word >> 30)) * 0xBF58476D1CE4E5B9
    word = (word ^ (word >> 27)) * 0x94D049BB133111EB
    word ^= word >> 31
    states[index].s0 = word
    states[index].s1 = word


def xoroshiro128p_next(states, index):
    s0, s1 = states[index].s0, states[index].s1
    states[index].s0, states[index].s1 = step(s0, s1)
    return s0 + s1


def xoroshiro128p_jump(states, index):
    """Advances the state by 2**64 steps."""
    s0, s1 = states[index].s0, states[index].s1
    sum0, sum1 = uint64(0), uint64(0)
    for power in range(128):
        word = select(power < 64, uint64(JUMP_LOW), uint64(JUMP_HIGH))
        if (word >> (power & 63)) & 1 != 0:
            sum0 ^= s0
            sum1 ^= s1
        s0, s1 = step(s0, s1)
    states[index].s0 = sum0
    states[index].s1 = sum1


def xoroshiro128p_uniform_float64(states, index):
    return float64(xoroshiro128p_next(states, index) >> 11) * UNIT


def rounded_uniform(states, index):
    """Numba's float32 uniform, which may round up to 1. Scaling after rounding gives its value without float64."""
    return float32(xoroshiro128p_next(states, index) >> 11) * UNIT


def xoroshiro128p_uniform_float32(states, index):
    return min(rounded_uniform(states, index), LARGEST_FLOAT32_BELOW_ONE)


def xoroshiro128p_normal_float32(states, index):
    radius = sqrt(-2.0 * log(rounded_uniform(states, index)))
    return radius * cos(TURN * rounded_uniform(states, index))


def xoroshiro128p_normal_float64(states, index):
    """As in Numba, the uniforms and the logarithm are float32."""
    radius = sqrt(-2.0 * float64(log(rounded_uniform(states, index))))
    return radius * cos(TURN * float64(rounded_uniform(states, index)))
