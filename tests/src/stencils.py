from numba import cuda, float32


@cuda.jit
def jacobi(src, dst):
    j, i = cuda.grid(2)
    if 0 < i < src.shape[0] - 1 and 0 < j < src.shape[1] - 1:
        dst[i, j] = float32(0.25) * (
            src[i - 1, j] + src[i + 1, j] + src[i, j - 1] + src[i, j + 1]
        )


def make_blur(radius):
    @cuda.jit
    def blur(src, dst):
        j, i = cuda.grid(2)
        if i < dst.shape[0] and j < dst.shape[1]:
            row = src[i, max(j - radius, 0) : j + radius + 1]
            dst[i, j] = row.sum() / float32(len(row))

    return blur
