"""Times native, dramlens and ncu side by side. Exits with 1 if a target was missed or a row could not be measured."""

from __future__ import annotations

import argparse
import shutil
import signal
import sys
import tempfile
from pathlib import Path

from gpu_rows import ROWS, Row, repeats_of, require
from jobs import Job
from model_rows import MODEL_ROWS
from runner import Runner, gpu_name

ALL_ROWS = {**ROWS, **MODEL_ROWS}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/bench/run BUILD_DIR", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ALL_ROWS)} (default: all)")
    parser.add_argument("--repeats", type=int, help="runs behind each median (default: 3 for start, else 1)")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep each run's profile and output here")
    arguments = parser.parse_intermixed_args()
    if unknown := [name for name in arguments.rows if name not in ALL_ROWS]:
        parser.error(f"there is no row named {unknown[0]}; the rows are {', '.join(ALL_ROWS)}")
    if arguments.repeats is not None and arguments.repeats < 1:
        parser.error("--repeats must be 1 or more")
    return arguments


def measure(runner: Runner, name: str, row: Row, repeats: list[list[Job]]) -> bool:
    """Prints the row, and returns whether it met its targets. Native and profiled runs alternate."""
    try:
        require(shutil.which("ncu") or all(job.command[0] != "ncu" for job in row.jobs), "ncu is not on the path")
        runs = [[runner.run(job) for job in jobs] for jobs in repeats]
        for repeat in runs:
            for run in repeat:
                require(run.status == 0, run.describe())
        results = row.judge(*map(list, zip(*runs)))
    except (AssertionError, LookupError, ZeroDivisionError) as error:
        print(f"| {name}: {row.work} | not measured: {error!r} | | | |", flush=True)
        return False
    for result in results:
        verdict = "met" if result.met() else "MISSED"
        cells = [f"{name}: {row.work}", result.medians, f"{result.value:.2f} {result.unit}", result.target(), verdict]
        print(f"| {' | '.join(cells)} |", flush=True)
    return all(result.met() for result in results)


def import_ahead(runner: Runner, jobs: list[Job]) -> None:
    """Waits for all imports to end, so that none competes with a timed run."""
    for job in jobs:
        if shutil.which(job.command[0]):
            runner.start_ahead(job)
    for process in runner.started_ahead.values():
        process.wait_for_imports()


def main() -> int:
    arguments = parse_arguments()
    # The jobs are in sessions of their own, and one left behind would share the GPU with whatever runs next.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    card = gpu_name()
    if not card:
        print("the benchmark needs an NVIDIA GPU", file=sys.stderr)
        return 2
    plan = {name: repeats_of(ALL_ROWS[name], arguments.repeats) for name in arguments.rows or ALL_ROWS}
    print(f"{card}\n\n| work | medians | result | target | |\n|---|---|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory(prefix="dramlens-bench-") as scratch:
        runner = Runner((arguments.keep or Path(scratch)).resolve(), Path(scratch))
        try:
            import_ahead(runner, [job for repeats in plan.values() for jobs in repeats for job in jobs])
            met = [measure(runner, name, ALL_ROWS[name], repeats) for name, repeats in plan.items()]
        finally:
            runner.close()
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
