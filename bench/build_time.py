"""Measures the CPU time that the twelve kernels of suite.py add to a new crate's debug build. It needs no GPU."""

import os
import re
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

from built import FOLDER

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


def program(*, with_kernels: bool) -> str:
    """A program that launches each kernel, so that all of its code is built."""
    listing = (FOLDER / "src/lib.rs").read_text().split('"suite.py" {')[1].split("}")[0]
    items, calls = ["use chalco::prelude::*;"], []
    for name, parameters in re.findall(r"fn (\w+)\((.*?)\);", listing if with_kernels else "", re.DOTALL):
        arguments = ", ".join(argument(ty) for ty in re.split(r"\w+: ", parameters)[1:])
        items.append(f'#[gpu_kernel(file = "suite.py")] fn {name}({parameters});')
        calls.append(f"{name}(device.threads(0), {arguments})?;")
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
        crate, bare, full = Path(folder), program(with_kernels=False), program(with_kernels=True)
        (crate / "src").mkdir()
        (crate / "Cargo.toml").write_text(MANIFEST)
        for file in (FOLDER / "suite.py", FOLDER.parent / "Cargo.lock"):
            shutil.copy(file, crate)
        print(f"a clean build with no kernel: {build(crate, bare):.2f} s")
        without = rebuild(crate, bare)
        print(f"adding the kernels: {build(crate, full):.2f} s")
        print(f"a rebuild: {rebuild(crate, full):.2f} s with them, {without:.2f} s without")


if __name__ == "__main__":
    main()
