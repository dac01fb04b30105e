from numba import cuda, float32, float64


def literals(x, y, table, n):
    y[0] = x[0] * 0.1
    y[1] = x[1] / n


def accumulator(x, y, table, n):
    total = 0.0
    for item in x:
        total += item
    y[0] = total


def extreme(x, y, table, n):
    y[0] = max(x[0], 0) * x[1]


def join(x, y, table, n):
    value = x[0] if n > 0 else 0
    y[0] = value * x[1]


def deliberate(x, y, table, n):
    y[cuda.grid(1)] = x[0] * float32(0.1) + float64(x[1]) * 0.1 + (x[2] > 0.5)


def barrier_that_is_not_called(x, y, table, n):
    for k in range(n):
        cuda.syncthreads
