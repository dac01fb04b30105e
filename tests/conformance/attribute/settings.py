"""What the kernels of the attribute's tests import."""

STEP = 1


def square(x):
    return x * x
