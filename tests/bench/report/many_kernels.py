#!/usr/bin/env python3
"""Times the report on 5,000 kernel shapes and 10 million launches, and on one tenth of both, and opens it in Chromium.

The profile is synthetic. Exits 1 above 10 s, 500 MB of memory, a page of 15 MB or 2 s to open it, or if time or memory
grows faster than the input. A page with the scopes of 300 layers must be under 5 MB and open in 1 s, and one with ten
times as many in 3 s.
"""

import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from timed_report import BUILD, SOURCE, TENFOLD_WITH_NOISE, Cost, launches_of_each_entry, write_page

SHAPES = 5000
LAUNCHES_A_SHAPE = 2000
SINGLE_LAUNCHES_A_SHAPE = 20  # at full size, the 100,000 that a profile keeps
ROUNDS = 9
TIMER = SOURCE / "tests/browser/time_page.js"


def kernel(number: int, chance: random.Random) -> dict[str, object]:
    """Its name is as long and as deeply nested as a framework's."""
    functor = f"model::layers::Operation{number}<float, {chance.randrange(1 << 30)}u>"
    traits = f"model::detail::Traits<{functor}, std::array<char*, 3ul>, model::detail::Offsets<2, unsigned int> >"
    return {
        "name": f"void model::native::elementwise<128, 4, {traits}>(int, {traits}, {functor})",
        "loaded": 4096 * chance.randrange(1, 8192),
        "stored": 4096 * chance.randrange(1, 4096),
        "stride": chance.choice([1, 1, 2, 8]),
        "launches": LAUNCHES_A_SHAPE,
        "ns": chance.randrange(100_000, 900_000),
        "grid": chance.randrange(1, 65536),
        "nvtx": f"step/layer {number // 50}/part {number % 5}",
    }


def record(profile: Path, shapes: int) -> None:
    chance = random.Random(1)
    kernels = [kernel(number, chance) for number in range(shapes)]
    plan = {"kernels": kernels, "single_launches": shapes * SINGLE_LAUNCHES_A_SHAPE, "jitter": 0.002}
    subprocess.run([BUILD / "tests/cli/synthetic_profile", profile], input=json.dumps(plan), text=True, check=True)


def times_of(page: Path) -> list[float]:
    return [float(time) for time in subprocess.check_output(["node", TIMER, page], text=True).split()]


def measure(sizes: list[int]) -> list[tuple[Cost, float]]:
    """Each size's median run, and the seconds until its page is usable. They take turns, as speeds drift."""
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        profiles = [Path(scratch) / f"{shapes}.dramlens" for shapes in sizes]
        for profile, shapes in zip(profiles, sizes):
            record(profile, shapes)
        rounds = [[write_page(profile, profile.with_suffix(".html")) for profile in profiles] for _ in range(ROUNDS)]
        for index, (profile, shapes) in enumerate(zip(profiles, sizes)):
            if launches_of_each_entry(profile) != [LAUNCHES_A_SHAPE] * shapes:
                sys.exit("the report does not hold every shape and launch")
            cost = sorted((runs[index] for runs in rounds), key=lambda run: run.processor_seconds)[ROUNDS // 2]
            opening, search, view = times_of(profile.with_suffix(".html"))
            print(f"{shapes:5} shapes in {profile.stat().st_size / 1e6:.0f} MB: {cost}")
            print(f"      usable after {opening:.2f} s; a search takes {search:.2f} s, a kernel's view {view:.2f} s")
            results.append((cost, opening))
    return results


def measure_program(shapes: int) -> tuple[int, float]:
    """The page of a training run with as many layers as shapes: its size, and the seconds until it is usable."""
    with tempfile.TemporaryDirectory() as scratch:
        page = Path(scratch) / "report.html"
        subprocess.run([BUILD / "tests/browser/synthetic_pages", page, str(shapes)], check=True)
        opening, *_, slowest = times_of(page)
        size = page.stat().st_size
    print(f"{shapes:5} shapes and layers: a page of {size / 1e6:.2f} MB, usable after {opening:.2f} s")
    print(f"      the slowest of the flame graph, the source and the tensors takes {slowest:.2f} s")
    return size, opening


def main() -> int:
    (model_bytes, model_opening), (_, tenfold_opening) = measure_program(300), measure_program(3000)
    (tenth, _), (full, opening) = measure([SHAPES // 10, SHAPES])
    holds = {
        "a model's page": model_bytes < 5e6 and model_opening < 1,
        "ten times a model": tenfold_opening < 3,
        "time": full.seconds < 10,
        "memory": full.memory_bytes < 500e6,
        "page size": full.page_bytes < 15e6,
        "time to open": opening < 2,
        "growth of time": full.processor_seconds < TENFOLD_WITH_NOISE * tenth.processor_seconds,
        "growth of memory": full.memory_bytes < TENFOLD_WITH_NOISE * tenth.memory_bytes,
    }
    missed = [name for name, held in holds.items() if not held]
    if missed:
        print("Over the limit:", ", ".join(missed))
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
