"""Finds the benchmarks' programs: beside the scripts in a bundle, or else from their compilers."""

import json
import subprocess
from pathlib import Path

FOLDER = Path(__file__).resolve().parent


def built(name: str) -> Path:
    if (FOLDER / name).exists():
        return FOLDER / name
    command = ["cargo", "build", "--release", "--features=library", "--message-format=json-render-diagnostics"]
    messages = subprocess.run(command, cwd=FOLDER, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    files = (Path(file) for message in messages for file in json.loads(message).get("filenames", ()))
    return next(file for file in files if file.name == name)


def built_by_nvcc(name: str) -> Path:
    """The program of `name`.cu, for this machine's GPU unless a bundle has it."""
    if (FOLDER / name).exists():
        return FOLDER / name
    source, program = FOLDER / f"{name}.cu", FOLDER.parent / "target" / name
    if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
        program.parent.mkdir(exist_ok=True)
        subprocess.run(["nvcc", "-O2", "-arch=native", source, "-o", program], check=True)
    return program
