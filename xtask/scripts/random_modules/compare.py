"""Holds chalco's values for one project against CPython's."""

import math
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from . import compiled, cpython

# Python 3.12 compensates `sum`, and C libraries differ in the last bit.
TOLERANCE = 1e-14


@dataclass
class Verdict:
    """How many values are `same`, `refused`, `wrong` or `unread`, and what went wrong."""

    counts: Counter[str] = field(default_factory=Counter)
    failures: list[str] = field(default_factory=list)


def compare(command: Path, folder: Path) -> Verdict | None:
    """None if CPython can't run the project, whose kernel is `k` in a file m.py."""
    files = [file.relative_to(folder) for file in folder.rglob("m.py")]
    # The manual takes a file in a plain folder for a script, which CPython would not import from the top.
    files = [file for file in files if len(file.parts) == 1 or (folder / file.with_name("__init__.py")).exists()]
    expected = cpython.values(files[0], folder) if files else None
    if not expected:
        return None
    verdict = Verdict()
    try:
        actual = compiled.values(command, files[0], folder)
    except compiled.Crash as crash:
        return Verdict(Counter(crashed=1), [str(crash)])
    for index, value in expected.items():
        got = actual.get(index)
        if got is None:
            verdict.counts["unread" if index in actual else "refused"] += 1
        elif math.isclose(got, value, rel_tol=TOLERANCE) or math.isnan(got) and math.isnan(value):
            verdict.counts["same"] += 1
        else:
            verdict.counts["wrong"] += 1
            verdict.failures.append(f"out[{index}] is {got}, and in CPython {value}")
    return verdict
