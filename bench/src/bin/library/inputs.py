"""Random inputs, made on the device so that a run of one job is short."""

from numba import cuda, float32, uint32, uint64


def word(i, seed):
    """The upper half of SplitMix64's output, but for its last step."""
    mixed = uint64(i + 1 + (seed << 40)) * 0x9E3779B97F4A7C15
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9
    return uint32((mixed ^ mixed >> 27) * 0x94D049BB133111EB >> 32)


def fill_words(seed, out):
    if (i := cuda.grid(1)) < len(out):
        out[i] = word(i, seed)


def fill_uniform(seed, out):
    if (i := cuda.grid(1)) < len(out):
        out[i] = float32(word(i, seed) >> 8) * 2.0**-24
