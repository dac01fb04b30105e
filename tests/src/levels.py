import numpy as np
from numba import cuda, int32

BINS = 4


@cuda.jit(device=True)
def bin_of(level):
    return min(int(level * BINS), BINS - 1)


@cuda.jit
def count_levels(image, gain, counts):
    tally = cuda.shared.array(BINS, int32)
    t, row = cuda.threadIdx.x, cuda.blockIdx.x
    if t < BINS:
        tally[t] = 0
    cuda.syncthreads()
    for column in range(t, image.shape[1], cuda.blockDim.x):
        cuda.atomic.add(tally, bin_of(gain * image[row, column]), 1)
    cuda.syncthreads()
    if t < BINS:
        cuda.atomic.add(counts, t, tally[t])


if __name__ == "__main__":
    image = cuda.to_device(np.float32([0, 1, 2, 3, 5, 8]).reshape(2, 3))
    counts = cuda.to_device(np.zeros(BINS, np.int32))
    count_levels[2, 32](image, np.float32(0.125), counts)
    assert list(counts.copy_to_host()) == [2, 2, 1, 1]
