"""Reductions of a whole array by one thread."""


def fold_sum(items, total):
    for item in items:
        total += item
    return total


def array_sum(array, total):
    for item in array:
        if array.ndim == 1:
            total += item
        else:
            total = array_sum(item, total)
    return total


def array_min(array):
    """As in NumPy, a NaN wins."""
    return best_of(array, lambda item, best: item < best or item != item)


def array_max(array):
    return best_of(array, lambda item, best: item > best or item != item)


def array_fmin(array):
    """As among the operands of the built-in `min`, a NaN loses."""
    return best_of(array, lambda item, best: item < best or best != best)


def array_fmax(array):
    return best_of(array, lambda item, best: item > best or best != best)


def best_of(array, beats):
    if len(array) == 0:
        raise ValueError("an empty array has no minimum or maximum")
    for i, item in enumerate(array):
        if array.ndim > 1:
            item = best_of(item, beats)
        if i == 0 or beats(item, best):
            best = item
    return best
