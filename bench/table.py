"""Prints times in microseconds, their ratios, and each ratio's geometric mean."""

import statistics
from collections.abc import Iterable

Row = dict[str, float]

TIMES = {
    "chalco": "chalco",
    "unspecialised": "unspec.",
    "unchecked": "unchecked",
    "unproved": "unproved",
    "cuda_cpp": "CUDA C++",
    "numba": "Numba",
    "library": "PyTorch",
}
RATIOS = {
    "chalco/C++": ("chalco", "cuda_cpp"),
    "unspec./C++": ("unspecialised", "cuda_cpp"),
    "unproved/C++": ("unproved", "cuda_cpp"),
    "Numba/C++": ("numba", "cuda_cpp"),
    "clock/events": ("cuda_cpp_by_host_clock", "cuda_cpp"),
}


def print_line(name: str, times: Iterable[str], ratios: Iterable[str]) -> None:
    print(f"{name:17}", *(f"{cell:>9}" for cell in times), *(f"{cell:>12}" for cell in ratios), flush=True)


def mean_ratios(rows: list[Row]) -> Iterable[str]:
    """A mean is left out unless every row has its two times."""
    for over, under in RATIOS.values():
        is_whole = all(over in row and under in row for row in rows)
        yield f"{statistics.geometric_mean(row[over] / row[under] for row in rows):.3f}" if is_whole else "-"


def print_header(title: str) -> None:
    print()
    print_line(f"{title} (us)", TIMES.values(), RATIOS)


def print_row(name: str, row: Row) -> None:
    print_line(name, (f"{row[key]:.1f}" if key in row else "-" for key in TIMES), mean_ratios([row]))


def print_means(rows: list[Row]) -> None:
    print_line(f"geomean of {len(rows)}", ("" for _ in TIMES), mean_ratios(rows))
