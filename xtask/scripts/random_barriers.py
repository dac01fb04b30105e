"""Writes the random kernels of tests/schedules: python xtask/scripts/random_barriers.py [FIRST_SEED]

They have barriers and warp operations under any control flow, and no race, so each of the CPU's
schedulers must give the same values.
"""

import random
import sys
from collections.abc import Callable
from pathlib import Path

KERNELS = 6
# A future pauses at its 64th iteration of `while` loops, which changes the lanes that meet under a partial mask.
WHILE_ITERATIONS = 60
PATH = Path(__file__).parents[2] / "tests/schedules/kernels.py"

HEAD = '''"""Written by xtask/scripts/random_barriers.py."""

from numba import cuda, float32, int32, int64

FUTURES = 0
'''
START = """
if FUTURES:
    while cuda.atomic.load(out, (0, 0, 0)) == -1 << 63:
        pass
size, index, lane = cuda.blockDim, cuda.threadIdx, cuda.laneid
t, threads = (index.z * size.y + index.y) * size.x + index.x, size.x * size.y * size.z
mine, tile, own = out[cuda.blockIdx.x, t], cuda.shared.array(1024, int64), cuda.local.array(3, int64)
a, b, c, u, f, g, p = x[t], t * 1, n * 1, n + cuda.blockIdx.x, float32(t), float32(n), n > 2
own[:], tile[t] = 0, 0
"""
SUMMARY = "a ^ b * 3 ^ c * 5 ^ u * 7 ^ int64(f * 8) ^ int64(g * 8) ^ p ^ own[0] ^ own[1] * 3 ^ own[2] * 5"


class Kernel:
    """`u`, `g` and `p` start alike in all threads. In an `orderly` kernel `u` stays so, and all threads that
    are left come to each barrier, which lets them share a tile."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.orderly = seed % 3 == 0
        self.lines = START.strip().splitlines()
        self.indices: list[str] = []
        self.depth = 0
        self.apart = False
        self.iterations_left = WHILE_ITERATIONS
        for _ in range(2):
            self.statements(4)
            self.wait()
        self.line(f"mine[0] = {SUMMARY}")

    def pick(self, *choices: str) -> str:
        return self.random.choice(choices)

    def line(self, text: str) -> None:
        self.lines.append("    " * self.depth + text)

    def integer(self) -> str:
        left, right = (self.pick("a", "b", "c", "u", "t", "index.y", "own[a % 3]", *self.indices) for _ in range(2))
        return self.pick(f"{left} * 3 + {right}", f"{left} ^ {right} >> 1", f"x[({left}) % 1000] - {right}", "u + 1")

    def small(self, varies: bool) -> str:
        return self.pick("a % 4", "t % 3", "t // 32 % 3", "lane // 12") if varies else self.pick("u % 4", "n % 3", "2")

    def condition(self, varies: bool) -> str:
        if varies:
            return self.pick("a % 3 == 0", "b & 4", "t < 32", "lane < 16", "t == 0", "p", "t > n and c & 1", "f > g")
        return self.pick("u % 3 == 0", "u & 2", "n > 3", "cuda.blockIdx.x == 1")

    def statements(self, most: int) -> None:
        kinds: list[Callable[[], None]] = [self.assign, self.assign, self.wait, self.wait, self.leave]
        if self.depth < 3:
            kinds += [self.branch, self.branch, self.loop, self.loop, self.sweep]
        for _ in range(self.random.randint(1, most)):
            self.random.choice(kinds)()

    def suite(self, head: str, varies: bool, first: str | None = None) -> None:
        self.line(f"{head}:")
        apart, self.apart, self.depth = self.apart, self.apart or varies, self.depth + 1
        if first:
            self.line(first)
        self.statements(3)
        self.apart, self.depth = apart, self.depth - 1

    def assign(self) -> None:
        uniform = "c = u" if self.orderly and self.apart else self.pick("u = u * 5 % 37 + 1", "u = 3")
        self.line(
            self.pick(
                f"{self.pick('a', 'b', 'c', 'own[b % 3]')} = {self.integer()}",
                f"mine[1] = mine[1] * 3 + ({self.integer()})",
                self.pick("a, b = b, a", "b, c = c, b", "f = f * float32(0.5) + g", "g = float32(u % 5) - g"),
                self.pick(f"p = bool({self.condition(False)})", "p = not p", f"assert n < 6 or ({self.integer()}) % 9"),
                uniform,
            )
        )

    def wait(self) -> None:
        mask = self.pick("-1", "-1", "-1", "cuda.activemask()", "0xFFFF << (lane & 16)", "0xFF")
        kind, target = self.pick("shfl", "shfl_up", "shfl_down", "shfl_xor"), self.pick("a", "b", "c")
        choices = [
            f"{target} += cuda.{kind}_sync({mask}, int32({self.integer()}), {self.small(self.random.random() < 0.3)})",
            f"f += cuda.{kind}_sync({mask}, f, 9)",
            f"{target} += cuda.ballot_sync({mask}, bool({self.condition(True)}))",
            self.pick(f"cuda.syncwarp({mask})", f"{target} ^= cuda.match_any_sync({mask}, b % 3 << 40)"),
        ]
        if not (self.orderly and self.apart):
            choices += ["cuda.syncthreads()", f"{target} += cuda.syncthreads_count(int32(a & 1))"] * 2
        if self.orderly and not self.apart:
            choices += ["tile[t] = a; cuda.syncthreads(); b += tile[(t + u) % threads]; cuda.syncthreads()"] * 4
        self.line(self.pick(*choices))

    def leave(self) -> None:
        exits = [f"mine[0] = {SUMMARY}; return"]
        if self.indices and not self.orderly:
            exits += ["break", "continue"] * 2
        self.line(f"if {self.condition(self.random.random() < 0.7)} and {self.pick('b', 'c')} % 5 < 2:")
        self.line(f"    {self.pick(*exits)}")

    def branch(self) -> None:
        varies = self.random.random() < 0.6
        self.suite(f"if {self.condition(varies)}", varies)
        if self.random.random() < 0.5:
            self.suite("else", varies)

    def loop(self) -> None:
        varies, index = self.random.random() < 0.4, f"i{len(self.lines)}"
        count, form = self.small(varies), self.random.randrange(5)
        self.indices.append(index)
        most = 5 ** len(self.indices)
        if form < 3 or most > self.iterations_left:
            bounds = [count, f"{count}, -1, -2", f"{count}, 5, n % 2 + 1"][form % 3]
            self.suite(f"for {index} in range({bounds})", varies)
        else:
            self.iterations_left -= most
            self.line(f"{index} = int64({count})")
            self.suite(f"while {index} < n", varies, f"{index} = {index} * {form - 2} + 2")
        self.indices.pop()

    def sweep(self) -> None:
        """A loop that the threads take in lockstep."""
        bounds = self.pick("index.x, 70 + n, size.x", "lane, 9 * n, 32", "40", "n")
        self.line(f"for j in range({bounds}):")
        self.line("    f, a = f * float32(0.5) + float32(x[j] & 7), a + j")
        if self.random.random() < 0.3:
            self.line(f"    if {self.condition(True)}:")
            self.line(f"        {self.pick('break', 'b += 1')}")


def main() -> None:
    first = int(sys.argv[1]) if len(sys.argv) > 1 else 0
    text = HEAD
    for number in range(KERNELS):
        body = "".join(f"    {line}\n" for line in Kernel(first + number).lines)
        text += f"\n\ndef k{number}(n, x, out):\n{body}"
    PATH.write_text(text)


if __name__ == "__main__":
    main()
