import numpy as np
from numba import cuda


@cuda.jit
def threshold(image, level, counts):
    x, y = cuda.grid(2)
    if y < image.shape[0] and x < image.shape[1] and image[y, x] > level:
        cuda.atomic.add(counts, y, 1)


@cuda.jit
def median(image, out):
    x, y = cuda.grid(2)
    out[y, x] = np.median(image[y : y + 3, x : x + 3])
