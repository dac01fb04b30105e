"""Holds the `knn` example's neighbours against those of faiss-cpu's exact search.

Two searches in float32 may swap neighbours whose distances agree to within rounding. So where the ids
differ, both distances are worked out in float64, and only a larger gap is a failure.
"""

import argparse
import sys
from pathlib import Path

import faiss
import numpy as np
from numpy.typing import NDArray

# Of the sum of both vectors' squared norms, to which the rounding of a distance is proportional.
TOLERANCE = 2e-6


def read(path: Path) -> NDArray[np.float32]:
    if path.suffix != ".fvecs":
        return np.ascontiguousarray(np.atleast_2d(np.load(path)), np.float32)
    words = np.fromfile(path, "<i4")
    return np.ascontiguousarray(words.reshape(-1, words[0] + 1)[:, 1:]).view(np.float32)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("base", "queries", "ids"):
        parser.add_argument(name, type=Path)
    parser.add_argument("-m", "--metric", choices=["l2", "ip"], default="l2")
    options = parser.parse_args()
    base, queries, ours = read(options.base), read(options.queries), np.load(options.ids)

    is_l2 = options.metric == "l2"
    _, theirs = faiss.knn(queries, base, ours.shape[1], faiss.METRIC_L2 if is_l2 else faiss.METRIC_INNER_PRODUCT)
    rows, places = np.nonzero(ours != theirs)
    query = queries[rows].astype(np.float64)
    pair = np.stack([base[ids[rows, places]] for ids in (ours, theirs)]).astype(np.float64)
    distances = ((pair - query) ** 2 if is_l2 else pair * query).sum(2)
    gaps = abs(distances[0] - distances[1]) / ((query**2).sum(1) + (pair**2).sum(2).max(0))

    ordered = np.sort(ours)
    repeats = ((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] >= 0)).sum()
    wrong = (~(gaps <= TOLERANCE)).sum() + ((ours < 0) != (theirs < 0)).sum() + repeats
    print(f"{ours.size - len(rows)} of {ours.size} ids are faiss's; the largest gap is {gaps.max(initial=0):.1e}")
    print(f"{wrong} are wrong")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
