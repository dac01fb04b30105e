from numba import cuda, float32, float64, uint32, uint64


def count_up(start, step, are_floats, out):
    """`start` and `step` are the bits of two int64s, or of two float64s."""
    if (i := cuda.grid(1)) < len(out):
        value = start.view(float64) + i * step.view(float64)
        bits = float32(value).view(uint32) if out.itemsize == 4 else value.view(uint64)
        out[i] = bits if are_floats else start + uint64(i) * step
