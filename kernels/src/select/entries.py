"""An entry is a score and an id in one uint64. A lower entry is better: by its score, then by its id."""

import math

from numba import float32, uint32, uint64

# Worse than any entry, as no id is 2**32 - 1.
EMPTY = uint64(2**64 - 1)
SIGN = 0x8000_0000
WORD = 0xFFFF_FFFF


def entry_of(score, id, nan_wins):
    # Adding zero makes the two zeros one.
    bits = (score + 0.0).view(uint32)
    key = bits ^ (WORD if bits & SIGN else SIGN)
    if math.isnan(score):
        key = 0 if nan_wins else WORD
    return uint64(key << 32 | id)


def score_of(entry):
    key = uint32(entry >> 32)
    return uint32(key ^ (SIGN if key & SIGN else WORD)).view(float32)


def id_of(entry):
    return uint32(entry)
