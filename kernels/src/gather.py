"""Picks rows by their indices, and finds the indices of a mask."""

from numba import cuda

RUN = 32


def copy_rows(x, indices, out):
    if (i := cuda.grid(1)) < out.size:
        row, column = divmod(i, out.shape[1])
        out[row, column] = x[indices[row], column]


def count_true(mask, counts):
    if (i := cuda.grid(1)) < len(counts):
        count = 0
        for is_set in mask[i * RUN :][:RUN]:
            count += is_set
        counts[i] = count


def list_true(mask, starts, indices):
    if (i := cuda.grid(1)) < len(starts):
        place = starts[i]
        for at, is_set in enumerate(mask[i * RUN :][:RUN]):
            if is_set:
                indices[place] = i * RUN + at
                place += 1
