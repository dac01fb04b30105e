"""An ordinary Numba module. It runs under Numba as it stands."""

import math

from numba import cuda, float32

# A 5 x 5 Sobel filter is a slope along one axis, times a blur along the other.
SLOPE = (-1, -2, 0, 2, 1)
BLUR = (1, 4, 6, 4, 1)
ALPHA = 3
OPAQUE = 65535


@cuda.jit(device=True)
def sample(picture, y, x, channel):
    """The border repeats outwards, and colours fade with their opacity."""
    y = min(max(y, 0), picture.shape[0] - 1)
    x = min(max(x, 0), picture.shape[1] - 1)
    fade = OPAQUE if channel == ALPHA else picture[y, x, ALPHA]
    return picture[y, x, channel] * fade // OPAQUE


@cuda.jit(device=True)
def channel_slope(picture, y, x, channel):
    dx, dy = 0, 0
    for i in range(5):
        for j in range(5):
            value = sample(picture, y + i - 2, x + j - 2, channel)
            dx += BLUR[i] * SLOPE[j] * value
            dy += SLOPE[i] * BLUR[j] * value
    return float32(dx), float32(dy)


@cuda.jit
def sobel(picture, strength, angle, strongest):
    """How steeply, and in which direction, each pixel's steepest channel changes."""
    x, y = cuda.grid(2)
    if y < picture.shape[0] and x < picture.shape[1]:
        steepest, across, down = float32(0), float32(0), float32(0)
        for channel in range(4):
            dx, dy = channel_slope(picture, y, x, channel)
            slope = math.sqrt(dx * dx + dy * dy)
            if slope > steepest:
                steepest, across, down = slope, dx, dy
        strength[y, x] = steepest
        angle[y, x] = math.atan2(down, across)
        cuda.atomic.max(strongest, 0, steepest)
