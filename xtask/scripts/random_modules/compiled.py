"""Reads the values that chalco compiled from the constants in a kernel's intermediate form."""

import re
import subprocess
from pathlib import Path

STORE = re.compile(r"(\s*)out\[(\d+)\] = ")
COMPILED_STORE = re.compile(r"^ +store out (\d+), \S+, (\S+)$", re.MULTILINE)
# Bounds checks would only cost time.
EMIT = ["--kernel", "k", "--signature", "(out: &mut [f64])", "--options", "unchecked", "--to", "ir"]
SECONDS = 120


class Crash(Exception):
    """The command gave neither code nor an error of the kernel's."""


def values(command: Path, main: Path, folder: Path) -> dict[int, float | None]:
    """What the kernel `k` stores, by index, with None for a value that is only computed at run time.

    Stores that are refused are left out, and the others are compiled again without them.
    """
    file = folder / main
    original = file.read_text()
    lines = original.splitlines()
    try:
        while True:
            code, errors = emit(command, main, folder)
            stores = {at: store for at, line in enumerate(lines) if (store := STORE.match(line))}
            if code:
                return {int(store[2]): constant(code, store[2]) for store in stores.values()}
            named = {int(line) - 1 for line in re.findall(rf"(?:-->|:::) {re.escape(str(main))}:(\d+)", errors)}
            refused = named.intersection(stores)
            if len(refused) in (0, len(stores)):
                return {}
            for at in refused:
                lines[at] = stores[at][1] + "pass"
            file.write_text("\n".join(lines) + "\n")
    finally:
        file.write_text(original)


def constant(code: str, index: str) -> float | None:
    """The constant that every store to `out[index]` has, if there is one."""
    operands = {operand for at, operand in COMPILED_STORE.findall(code) if at == index}
    return float(operand) if len(operands) == 1 and not (operand := operands.pop()).startswith("%") else None


def emit(command: Path, main: Path, folder: Path) -> tuple[str, str]:
    try:
        done = subprocess.run(
            [command, "emit", main, *EMIT], cwd=folder, capture_output=True, text=True, timeout=SECONDS, check=False
        )
    except subprocess.TimeoutExpired as error:
        raise Crash(f"no answer in {SECONDS} s") from error
    if done.returncode not in (0, 1, 2) or re.search("panicked|internal error", done.stderr):
        raise Crash(f"exit code {done.returncode}: {done.stderr.strip()}")
    return done.stdout, done.stderr
