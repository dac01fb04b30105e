"""Finds this crate's Rust programs: beside the scripts in a bundle, or else from cargo."""

import json
import subprocess
from pathlib import Path

FOLDER = Path(__file__).resolve().parent


def built(name: str) -> Path:
    if (FOLDER / name).exists():
        return FOLDER / name
    command = ["cargo", "build", "--release", "--features=gpu", "--message-format=json-render-diagnostics"]
    messages = subprocess.run(command, cwd=FOLDER, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    files = (Path(file) for message in messages for file in json.loads(message).get("filenames", ()))
    return next(file for file in files if file.name == name)
