"""A float as Python's `repr` writes it: the fewest digits that read back as the same number.

The digits are found by Giulietti's Schubfach method. A text is up to 24 characters in three words, the first
in the lowest byte. Nothing here uses an array, so that a kernel holds one copy however much it prints.
"""

from intrinsics import clz, int64, mul_high, select, to_bits, uint64

LIMB = 48
LOW = (1 << LIMB) - 1
ZERO, POINT, MINUS, PLUS, EXPONENT = 48, 46, 45, 43, 101
NAN, INF, NOUGHT = 0x6E616E, 0x666E69, 0x302E30


def text(x, precision, least_exponent):
    """`x` is a float64 that holds a float of `precision` bits, whose least is 2 to the `least_exponent`."""
    bits = uint64(to_bits(x))
    field, fraction = int64(bits >> 52) & 0x7FF, int64(bits & ((1 << 52) - 1))
    if x != x:
        return uint64(NAN), uint64(0), uint64(0)
    if field == 0x7FF or x == 0.0:
        words = uint64(select(x == 0.0, NOUGHT, INF)), uint64(0), uint64(0)
    else:
        whole, exponent = select(field == 0, fraction, fraction | 1 << 52), max(field, 1) - 1075
        own = max(exponent + 64 - int64(clz(uint64(whole))) - precision, least_exponent)
        whole >>= own - exponent
        words = spelt(*shortest(whole, own, whole == 1 << (precision - 1) and own > least_exponent))
    return prefixed(words, MINUS) if bits >> 63 != 0 else words


def shortest(whole, exponent, is_nearer_below):
    """The digits and the power of ten for `whole * 2**exponent`."""
    power = (exponent * 1262611 - select(is_nearer_below, 524031, 0)) >> 22
    scale, shift = power_of_ten(-power), exponent + (-power * 1741647 >> 19) + 1
    # In quarters of the last digit: the number, and the ends of the interval that rounds to it.
    low, exact, high = [scaled(scale, (4 * whole + step) << shift) for step in (is_nearer_below - 2, 0, 2)]
    low, high = low + (whole & 1), high - (whole & 1)
    digits = exact >> 2
    below, above = low <= digits // 10 * 40, digits // 10 * 40 + 40 <= high
    if digits >= 10 and below != above:
        return digits // 10 + above, power + 1
    below, above = low <= 4 * digits, 4 * digits + 4 <= high
    return digits + select(below != above, above, (exact & 3) + (digits & 1) > 2), power


def power_of_ten(power):
    """Its leading 128 bits, rounded up. They are worked out in 192, which is enough for every float64."""
    a, b, c, d = 1 << (LIMB - 1), 0, 0, 0
    for _ in range(abs(power)):
        times = select(power > 0, 5, select(8 * a < 5 << LIMB, 8, 4))
        over = select(power < 0, 5, select(5 * a < 4 << LIMB, 4, 8))
        d *= times
        c = c * times + (d >> LIMB)
        b = b * times + (c >> LIMB)
        a, rest = divmod(a * times + (b >> LIMB), over)
        b, rest = divmod(rest << LIMB | b & LOW, over)
        c, rest = divmod(rest << LIMB | c & LOW, over)
        d = (rest << LIMB | d & LOW) // over
    return uint64(a << 16 | b >> 32), uint64(b << 32 | c >> 16) + uint64((c & 0xFFFF | d) != 0)


def scaled(scale, factor):
    """The product's top word, made odd if the product is more than that."""
    high, low = scale
    carried = mul_high(low, uint64(factor))
    middle = high * uint64(factor) + carried
    return int64(mul_high(high, uint64(factor))) + (middle < carried) | (middle > 1)


def spelt(digits, power):
    """It is written from the right."""
    count, rest = 0, digits
    for _ in range(17):
        if digits % 10 == 0:
            digits, power = digits // 10, power + 1
        elif rest != 0:
            count += 1
        rest //= 10
    words, leading = (uint64(0), uint64(0), uint64(0)), power + count - 1
    if -4 <= leading < 16:
        decimals, zeros = max(-power, 1), max(power + 1, 0)
        places = decimals + max(leading, 0) + 1
    else:
        decimals, zeros, places = count - 1, 0, count
        rest = abs(leading)
        for _ in range(2 + (rest >= 100)):
            words, rest = prefixed(words, ZERO + rest % 10), rest // 10
        words = prefixed(prefixed(words, select(leading < 0, MINUS, PLUS)), EXPONENT)
    for place in range(places):
        if place == decimals and place > 0:
            words = prefixed(words, POINT)
        words = prefixed(words, ZERO + select(place < zeros, 0, digits % 10))
        digits = select(place < zeros, digits, digits // 10)
    return words


def prefixed(words, character):
    first, second, third = words
    return first << 8 | uint64(character), second << 8 | first >> 56, third << 8 | second >> 56
