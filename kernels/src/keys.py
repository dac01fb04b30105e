"""Unsigned keys that compare as numbers do. keys.rs works out the three words of a `code`."""

from numba import int32, int64, uint32


def encode(bits, code):
    Key = bits.dtype
    if_negative, rotation, always = Key(code[0]), Key(code[1]), Key(code[2])
    sign = Key(bits.view(int32 if Key is uint32 else int64) >> 63)
    return Key(Key((bits ^ sign & if_negative) - rotation) ^ always)
