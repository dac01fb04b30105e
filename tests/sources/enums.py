"""Members of enums that are taken for their numbers."""

import enum


class Phase(enum.Enum):
    SOLID = 1


class Colour(enum.Enum):
    RED = 1


class Axis(enum.IntEnum):
    Y = 1


class Bit(enum.IntFlag):
    FIRST = 1
    SECOND = 2


def arithmetic_on_a_plain_member(x, y, table, n):
    y[0] = Phase.SOLID + 1
    y[1] = Phase.SOLID


def comparisons_with_other_things(x, y, table, n):
    y[0] = Phase.SOLID == Colour.RED
    y[1] = table[0, 0] == Phase.SOLID
    y[2] = n + 1 is Axis.Y


def inverse_of_a_flag(x, y, table, n):
    y[0] = ~Bit.FIRST
    y[1] = ~(n | Bit.FIRST)
    y[2] = ~(Bit.SECOND if n else 0)
