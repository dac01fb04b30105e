"""The kernels of `#[gpu_map]`, which call the user's function. The runtime's `map` lays out their arrays."""

from intrinsics import as_element
from numba import boolean, cuda, uint8


def apply(function, offsets, runs, operands, target):
    """Writes the function of the operands to each element of a target with three axes.

    A thread takes a few runs of neighbours from one row. Each element that is left over has a
    thread of its own.
    """
    thread, row, plane = cuda.grid(3)
    planes, rows, columns = target[0].shape
    if plane >= planes or row >= rows:
        return
    width = len(offsets)
    full_threads = columns // (width * len(runs))
    if thread < full_threads:
        starts = ()
        for run in runs:
            starts += ((thread + run * full_threads) * width,)
        apply_at(function, operands, target, (plane, row), starts, offsets)
    else:
        apply_at(function, operands, target, (plane, row), (thread + full_threads * (width * len(runs) - 1),), (0,))


def apply_at(function, operands, target, row, starts, offsets):
    """All loads come first and all stores last, so that neighbours can be joined."""
    out, positions = target[0][row], ()
    for start in starts:
        if not 0 <= start < len(out) - offsets[-1]:
            return
        for offset in offsets:
            positions += (start + offset,)
    inputs = ()
    for scalar, along, across in operands:
        inputs += (fetch(scalar, along[row], across[row], len(out), positions),)
    if len(target) > 1 and target[1]:
        inputs = (items_at(out, positions),) + inputs[1:]
    results = ()
    for at, _ in enumerate(positions):
        arguments = ()
        for items in inputs:
            arguments += (items[at],)
        results += (as_element(function(*arguments), out.dtype),)
    for position, result in zip(positions, results):
        as_stored(out)[position] = result


def fetch(scalar, along, across, columns, positions):
    """An operand has an element for each column, or one for the row, or one for all. Unused arrays are empty."""
    if len(across) > 0:
        scalar = item_at(across, 0)
    items = ()
    for _ in positions:
        items += (scalar,)
    if len(along) >= columns:
        items = items_at(along, positions)
    return items


def items_at(array, positions):
    items = ()
    for position in positions:
        items += (item_at(array, position),)
    return items


def item_at(array, position):
    """A record is copied, so that the function gets a value whichever form its operand has."""
    return as_element(as_stored(array)[position], array.dtype)


def as_stored(array):
    """Accesses of bytes can be joined, and those of bools can't."""
    return array.view(uint8) if array.dtype == boolean else array


def fold(function, x, out):
    """Combines each run along the last axis of `x`, from left to right."""
    column, row, plane = cuda.grid(3)
    if plane < out.shape[0] and row < out.shape[1] and column < out.shape[2]:
        run = x[plane, row, column]
        total = item_at(run, 0)
        # A loop from the run's start can load several items at once.
        for at, item in enumerate(run):
            if at > 0:
                total = as_element(function(total, as_element(item, x.dtype)), out.dtype)
        out[plane, row, column] = total
