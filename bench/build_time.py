"""Measures the CPU time that the kernels of suite.py and tiles.py add to a new crate's debug build. It needs no GPU."""

import os
import re
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

from built import FOLDER

Kernel = tuple[str, str, str]
"""Its attribute's options, its parameters, and the method that launches it."""

MANIFEST = f"""
[package]
name = "user"
edition = "2024"

[dependencies]
chalco = {{ path = '{FOLDER.parent / "runtime"}', features = ["gpu"] }}
"""


def argument(ty: str) -> str:
    if not ty.startswith("&"):
        return "Default::default()"
    return f"{'&mut ' if 'mut' in ty else '&'}device.zeros({'[1, 1]' if 'Array' in ty else '1'})?"


def thread_kernels() -> list[Kernel]:
    listing = (FOLDER / "src/lib.rs").read_text().split('"suite.py" {')[1].split("}")[0]
    found = re.findall(r"fn (\w+)\((.*?)\);", listing, re.DOTALL)
    return [(f'file = "suite.py", name = "{name}"', parameters, "threads") for name, parameters in found]


def tile_kernels() -> list[Kernel]:
    jobs = re.findall(r'= ("\w+")\s*\((.*?)\)\s*\{(.*?)\}', (FOLDER / "src/tiles.rs").read_text(), re.DOTALL)
    return [
        (f'file = "tiles.py", name = {name}, {options.strip()[1:-1]}', parameters, "programs")
        for name, parameters, configurations in jobs
        for options in configurations.strip().splitlines()
    ]


def program(kernels: list[Kernel]) -> str:
    """A program that launches each kernel, so that all of its code is built."""
    items, calls = ["use chalco::prelude::*;"], []
    for number, (options, parameters, launch) in enumerate(kernels):
        arguments = ", ".join(argument(ty) for ty in re.split(r"\w+: ", parameters)[1:])
        items.append(f"#[gpu_kernel({options})] fn kernel{number}({parameters});")
        calls.append(f"kernel{number}(device.{launch}(0), {arguments})?;")
    main = ["fn main() -> chalco::Result<()> {", "let device = Device::best()?;", *calls, "device.synchronize() }"]
    return "\n".join(items + main)


def cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def build(crate: Path, source: str) -> float:
    (crate / "src/main.rs").write_text(source)
    start = cpu_seconds()
    subprocess.run(["cargo", "build", "--quiet"], cwd=crate, check=True)
    return cpu_seconds() - start


def rebuild(crate: Path, source: str) -> float:
    """The median time after an edit that touches no kernel."""
    return statistics.median(build(crate, f"{source}\nconst _EDIT: u8 = {edit};") for edit in range(3))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        crate, bare, full = Path(folder), program([]), program(thread_kernels())
        (crate / "src").mkdir()
        (crate / "Cargo.toml").write_text(MANIFEST)
        for file in (FOLDER / "suite.py", FOLDER / "tiles.py", FOLDER.parent / "Cargo.lock"):
            shutil.copy(file, crate)
        print(f"a clean build with no kernel: {build(crate, bare):.2f} s")
        without = rebuild(crate, bare)
        print(f"adding the kernels: {build(crate, full):.2f} s")
        print(f"a rebuild: {rebuild(crate, full):.2f} s with them, {without:.2f} s without")
        print(f"adding {len(tile_kernels())} tile kernels instead: {build(crate, program(tile_kernels())):.2f} s")


if __name__ == "__main__":
    main()
