from numba import cuda, uint64


@cuda.jit
def report(n, x):
    if cuda.grid(1) == 37:
        print("thread", cuda.grid(1), n, uint64(n), x, n < 0, (n, n > 0), '100% "é"')
        print()
        print(x / 0, 1e20)
