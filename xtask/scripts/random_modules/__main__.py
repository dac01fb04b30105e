"""Checks that chalco gives each constant of random modules CPython's value, or refuses it. It needs NumPy."""

import argparse
import gc
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from . import cpython
from .compare import compare
from .generate import generate
from .shrink import shrink


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m xtask.scripts.random_modules", description=__doc__)
    parser.add_argument("command", type=Path, help="the chalco command to test")
    parser.add_argument("projects", type=Path, nargs="*", help="folders to check in place of random ones")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=300, help="how many projects to check")
    parser.add_argument("--keep", type=Path, help="a folder for the projects that fail")
    parser.add_argument("--shrink", action="store_true", help="cut each of those down to what makes it fail")
    parser.add_argument("--floor", type=float, default=0, help="fail if a smaller percentage of the values agree")
    options = parser.parse_args()
    if not shutil.which(options.command.resolve()):
        parser.error(f"{options.command} is not a program")
    for folder in options.projects:
        if not any(folder.rglob("m.py")):
            parser.error(f"{folder} has no m.py")
    return options


def projects(options: argparse.Namespace) -> Iterator[tuple[str, Path]]:
    """Each project's name, and a copy of it that lasts until the next."""
    seeds = range(options.first, options.first + 2 * options.count)
    for source in options.projects or seeds:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name).resolve()
            if isinstance(source, Path):
                shutil.copytree(source, folder, dirs_exist_ok=True)
            else:
                cpython.in_fork(folder, partial(generate, source))
            yield Path(str(source)).name, folder


def main() -> int:
    options = arguments()
    command = options.command.resolve()
    cpython.warm_up()
    # The collector would touch, and so copy, every page in each fork.
    gc.freeze()
    wanted = len(options.projects) or options.count
    counts: Counter[str] = Counter()
    checked = skipped = failed = 0
    for name, folder in projects(options):
        verdict = compare(command, folder)
        if verdict is None:
            skipped += 1
            continue
        checked += 1
        counts += verdict.counts
        if verdict.failures:
            failed += 1
            if options.shrink:
                shrink(command, folder)
                verdict = compare(command, folder) or verdict
            print(f"{name}: {'; '.join(verdict.failures)}", flush=True)
            if options.keep:
                shutil.copytree(folder, options.keep / name, dirs_exist_ok=True)
        if checked == wanted:
            break

    total = max(counts.total(), 1)
    print(f"{checked} projects checked, of which {failed} failed; CPython couldn't run {skipped} more")
    for kind in ("same", "refused", "unread", "wrong", "crashed"):
        print(f"{kind:8} {counts[kind]:6} {counts[kind] / total:6.1%}")
    enough = checked == wanted and 100 * counts["same"] >= options.floor * total
    if not enough:
        print(f"expected {wanted} projects, with at least {options.floor:g}% of their values the same")
    return 0 if enough and not failed else 1


sys.exit(main())
