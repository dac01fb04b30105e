"""Prints tests/conformance/library/streams.txt, Numba's random numbers. It needs numba-cuda, but no GPU."""

import numpy as np
from numba.cuda import random

DRAWS = ("next", "uniform_float32", "uniform_float64", "normal_float32", "normal_float64")

# A seed, a first subsequence and the index of a state.
GENERATORS = ((0, 0, 0), (1, 0, 1), (1, 0, 99_999), (42, 12_345, 2), (2**63 - 1, 1_000_000, 7))


def main() -> None:
    print("# seed, first subsequence, index, s0, s1, then one draw of each in turn:", ", ".join(DRAWS))
    for seed, start, index in GENERATORS:
        states = np.empty(index + 1, random.xoroshiro128p_dtype)
        random.init_xoroshiro128p_states_cpu(states, seed, start)
        words = states[index].item()
        print(seed, start, index, *words, *(getattr(random, f"xoroshiro128p_{name}")(states, index) for name in DRAWS))


if __name__ == "__main__":
    main()
