from numba import cuda


@cuda.jit
def gather(table, rows, out):
    i = cuda.grid(1)
    if i < len(out):
        out[i] = table[rows[i]]
