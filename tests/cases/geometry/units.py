SCALE = 2.5


def scaled(length):
    return length * SCALE
