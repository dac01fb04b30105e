"""Draws the times of run.py as an SVG: python3 bench/chart.py times.json > docs/performance.svg"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

BARS = {"chalco": ("chalco", "#b8622b"), "numba": ("Numba", "#9aa5b1")}
LEFT, TOP, ROW, SCALE, LONGEST = 130, 52, 26, 220, 2.0


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{words}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{height:.0f}" fill="{colour}"/>'


def shapes(device: str, times: dict[str, dict[str, float]]) -> Iterator[str]:
    yield text(LEFT, 18, f"Time over that of CUDA C++ on an {device}. Shorter is faster.")
    yield box(LEFT + SCALE, TOP - 6, 1, ROW * len(times) + 4, "#444")
    for place, (who, (label, colour)) in enumerate(BARS.items()):
        yield box(LEFT + 80 * place, 28, 10, 10, colour)
        yield text(LEFT + 80 * place + 14, 37, label)
        for row, time in enumerate(times.values()):
            ratio, y = time[who] / time["cuda_cpp"], TOP + ROW * row + 11 * place
            length = SCALE * min(ratio, LONGEST)
            yield box(LEFT, y, length, 10, colour)
            yield text(LEFT + length + 4, y + 9, f"{ratio:.2f}")
    for row, name in enumerate(times):
        yield text(LEFT - 8, TOP + ROW * row + 14, name, "end")


def main() -> None:
    results = json.loads(Path(sys.argv[1]).read_text())
    width, height = int(LEFT + SCALE * LONGEST) + 44, TOP + ROW * len(results["us"]) + 6
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif"')
    print(f'font-size="11" fill="#222">{box(0, 0, width, height, "#fff")}')
    print(*shapes(results["device"], results["us"]), "</svg>", sep="\n")


if __name__ == "__main__":
    main()
