"""Reductions of a whole array by one thread."""

from intrinsics import like


def fold_sum(items, total):
    for item in items:
        total += item
    return total


def fold(array, total, step):
    """Goes through the elements in C order."""
    for item in array:
        if array.ndim == 1:
            total = step(total, item)
        else:
            total = fold(item, total, step)
    return total


def array_sum(array, total, skips_nan=False):
    for item in array:
        if array.ndim > 1:
            total = array_sum(item, total, skips_nan)
        elif not skips_nan or item == item:
            total += item
    return total


def array_prod(array, one, skips_nan):
    return fold(array, one, lambda total, item: total if skips_nan and item != item else total * item)


def array_count_nonzero(array):
    return fold(array, 0, lambda count, item: count + (item != 0))


def array_count_numbers(array):
    return fold(array, 0, lambda count, item: count + (item == item))


def array_spread(array, mean, zero, skips_nan):
    """The sum of the squared distances from the mean."""

    def step(total, item):
        if skips_nan and item != item:
            return total
        distance = item - mean
        return total + (distance * distance.conjugate()).real

    return fold(array, zero, step)


def has(array, truth):
    for item in array:
        if has(item, truth) if array.ndim > 1 else bool(item) == truth:
            return True
    return False


def array_any(array):
    return has(array, True)


def array_all(array):
    return not has(array, False)


def array_argmin(array):
    return place_of(array, array_min(array))


def array_argmax(array):
    return place_of(array, array_max(array))


def place_of(array, wanted):
    """How many elements come before the first that is the one wanted, which may be NaN."""
    for i, item in enumerate(array):
        if array.ndim > 1:
            place = place_of(item, wanted)
            if place < item.size:
                return i * item.size + place
        elif item == wanted or item != item:
            return i
    return array.size


def array_search(array, value, is_right):
    """As in a sorted array, NaN comes last."""
    low, high = 0, len(array)
    while low < high:
        middle = (low + high) >> 1
        item = like(value, array[middle])
        if is_right:
            is_before = not (value < item or (item != item and value == value))
        else:
            is_before = item < value or (value != value and item == item)
        if is_before:
            low = middle + 1
        else:
            high = middle
    return low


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
