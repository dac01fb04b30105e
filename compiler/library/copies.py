"""The order in which to copy between two views that may share memory."""


def common_order(shape, to, sources):
    """Whether any order reads each element before it is overwritten, then whether it takes each axis backwards.

    The views' axes come longest stride first.
    """
    exists, is_fixed, backwards = order(shape, to, sources[0])
    for source in sources[1:]:
        has_one, matters, wanted = order(shape, to, source)
        exists &= has_one and not (is_fixed and matters and wanted != backwards)
        if matters:
            is_fixed, backwards = True, wanted
    return exists, backwards


def order(shape, to, source):
    """Whether there is an order for one source, whether the order matters, and the order."""
    to_root, to_start, to_size, to_strides = in_bytes(*to)
    root, start, size, strides = in_bytes(*source)
    forward = tuple([False for _ in shape])
    to_low, to_high = span(shape, to_start, to_size, to_strides)
    low, high = span(shape, start, size, strides)
    if to_root != root or to_high <= low or high <= to_low or min(shape) == 0:
        return True, False, forward
    if to_size == size and is_shift(shape, to_strides, strides, size):
        # As `memmove` does: the addresses rise if the elements move down, and fall if they move up.
        return True, to_start != start, tuple([(stride > 0) == (to_start > start) for stride in to_strides])
    if not is_shift(shape, to_strides, to_strides, to_size):
        return False, True, forward
    ahead, behind = hazards(shape, to_start, to_size, to_strides, start, size, strides, min(to[2], source[2]))
    return not (ahead and behind), ahead or behind, tuple([ahead for _ in shape])


def in_bytes(root, offset, unit, size, strides):
    return root, offset * unit, size, tuple([stride * unit for stride in strides])


def span(shape, start, size, strides):
    reaches = [(extent - 1) * stride for extent, stride in zip(shape, strides)]
    return start + sum([min(it, 0) for it in reaches]), start + sum([max(it, 0) for it in reaches]) + size


def is_shift(shape, to_strides, strides, size):
    """Whether the strides are equal, and each steps over all of the axes after it."""
    alike, inner = True, size
    for extent, to_stride, stride in reversed(zip(shape, to_strides, strides)):
        alike &= (extent == 1) | ((to_stride == stride) & (abs(stride) >= inner))
        inner += (extent - 1) * abs(stride)
    return alike


def hazards(shape, to_start, to_size, to_strides, start, size, strides, piece_size):
    """Whether some element of the source is overwritten by one before it in C order, and by one after it."""
    count, ahead, behind = 1, False, False
    for extent in shape:
        count *= extent
    for read in range(count):
        address, rest = start, read
        for extent, stride in reversed(zip(shape, strides)):
            address += rest % max(extent, 1) * stride
            rest //= max(extent, 1)
        # Both views' elements are made of whole pieces.
        for piece in range(0, size, piece_size):
            written = position(address + piece, shape, to_start, to_size, to_strides)
            ahead |= 0 <= written < read
            behind |= written > read
    return ahead, behind


def position(address, shape, start, size, strides):
    """The place in C order of the view's element that holds this byte, or -1."""
    rest = address - span(shape, start, size, strides)[0]
    place, inside = 0, rest >= 0
    for extent, stride in zip(shape, strides):
        steps = min(rest // max(abs(stride), 1), extent - 1)
        rest -= steps * abs(stride)
        place = place * extent + (steps if stride > 0 else extent - 1 - steps)
    return place if inside and rest < size else -1
