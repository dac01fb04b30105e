"""Times the benchmark kernels on GPU 0 under chalco, CUDA C++ and Numba. README.md has the method."""

import argparse
import ast
import importlib
import json
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import everyday_jobs
import peers
import table
import torch
import unseen_jobs
import varied_jobs
from bridge import Chalco
from built import FOLDER, built
from timing import Peers, Row, time_chalco


def jobs_by_twins(makers: Mapping[str, Callable[[], Any]], rivals: Peers) -> Iterator[peers.Job]:
    return (rivals.job_by_twin(name, *make()) for name, make in makers.items())


SUITES: dict[str, Callable[[Peers], Iterator[peers.Job]]] = {
    "suite": lambda _: peers.jobs(),
    "varied": lambda _: varied_jobs.jobs(),
    "everyday": lambda rivals: jobs_by_twins(everyday_jobs.JOBS, rivals),
    "unseen": lambda rivals: jobs_by_twins(unseen_jobs.JOBS, rivals),
}


def kernels_of(suite: str) -> list[str]:
    """The functions under a bare `@cuda.jit`. Device functions have arguments there."""
    module = ast.parse((FOLDER / f"{suite}.py").read_text())
    functions = (item for item in module.body if isinstance(item, ast.FunctionDef))
    return [item.name for item in functions if "cuda.jit" in map(ast.unparse, item.decorator_list)]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"a kernel, or all of: {', '.join(SUITES)}")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the times here")
    parser.add_argument("--peers", type=Path, metavar="FILE", help="reuse the peers' times in this earlier JSON")
    parser.add_argument("--no-numba", dest="numba", action="store_false", help="don't time Numba")
    parser.add_argument("--usual", dest="other_builds", action="store_false", help="time no other build of chalco's")
    options = parser.parse_args()
    known = [name for suite in SUITES for name in (suite, *kernels_of(suite))]
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"{unknown[0]} is none of: {', '.join(known)}")
    if options.peers and not options.peers.is_file():
        parser.error(f"{options.peers} is not a file")
    return options


def earlier_times(path: Path, device: str) -> dict[str, Row]:
    earlier = json.loads(path.read_text())
    if earlier["device"] != device:
        print(f"Timing the peers again, as {path} comes from {earlier['device']}.")
        return {}
    ours = ("chalco", "unspecialised", "unchecked", "unproved")
    return {name: {who: us for who, us in row.items() if who not in ours} for name, row in earlier["us"].items()}


def picked_jobs(suite: str, rivals: Peers, picked: list[str]) -> Iterator[peers.Job]:
    """Stops after the last one, since each job's inputs and reference take time to make."""
    torch.manual_seed(0)
    left = set(picked)
    for job in SUITES[suite](rivals):
        if job.name in left:
            left.remove(job.name)
            yield job
        if not left:
            return
    raise LookupError(f"{suite} has no job for {sorted(left)}")


def run_suite(suite: str, chalco: Chalco, times: dict[str, Row], options: argparse.Namespace) -> bool:
    """Fills in `times`, and tells whether all went well. One kernel's failure doesn't stop the rest."""
    picked = [name for name in kernels_of(suite) if not options.names or {suite, name} & set(options.names)]
    if not picked:
        return True
    rivals, passed = Peers(importlib.import_module(suite)), True
    table.print_header(suite)
    for job in picked_jobs(suite, rivals, picked):
        row = times.setdefault(job.name, {})
        try:
            rivals.time(job, row, numba=options.numba)
            time_chalco(chalco, job, row, other_builds=options.other_builds)
        except (AssertionError, RuntimeError) as error:
            print(f"{job.name} FAILED: {error}")
            passed = False
        table.print_row(job.name, row)
    table.print_means([times[name] for name in picked])
    return passed


def main() -> int:
    options = parse_options()
    warnings.simplefilter("ignore")
    chalco = Chalco(built("libchalco_bench.so"))
    device = torch.cuda.get_device_name()
    print(device)
    times = earlier_times(options.peers, device) if options.peers else {}
    try:
        passed = [run_suite(suite, chalco, times, options) for suite in SUITES]
    finally:
        if options.json:
            options.json.write_text(json.dumps({"device": device, "us": times}, indent=1))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
