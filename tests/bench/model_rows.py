"""The benchmark's rows for real models: what the default mode costs them, and what it gives up for that."""

from __future__ import annotations

import re
import statistics
from collections.abc import Callable

from gpu_rows import MEMORY_SECTIONS, TO_FILE, Result, Row, Runs, require, step_ms, with_dramlens
from jobs import Job, python
from results import Entry, Run

NCU_LAUNCHES = 30
SHARE_STUDIED = 0.98


def told_seconds(run: Run, key: str) -> float:
    return int(re.findall(rf"{key}_ns=(\d+)", run.stderr)[0]) / 1e9


def loop_seconds(runs: Runs) -> float:
    return statistics.median(told_seconds(run, "loop") for run in runs)


def seconds_to_report(run: Run) -> float:
    return (run.profile / "report.html").stat().st_mtime - told_seconds(run, "end")


def total_bytes(figures: Entry) -> float:
    return float(figures.get("total_read", 0) + figures.get("total_write", 0))


def cold_bytes(entry: Entry) -> float:
    cold = entry["cold"]
    return float(cold.get("dram_read", 0) + cold.get("dram_write", 0) + cold.get("dram_write_deferred", 0))


def largest_shapes(run: Run) -> list[Entry]:
    """Those that move SHARE_STUDIED of the kernels' bytes."""
    entries = sorted(run.kernels(), key=total_bytes, reverse=True)
    left = SHARE_STUDIED * sum(map(total_bytes, entries))
    largest = []
    for entry in entries:
        if left > 0:
            largest.append(entry)
        left -= total_bytes(entry)
    return largest


def depth(run: Run) -> Result:
    full = [each for each in run.kernels() if each["ledger"]["read"] and not each["ledger"]["partial"]]
    full = [each for each in full if each["buffers"]]
    share = sum(map(total_bytes, full)) / sum(map(total_bytes, run.kernels()))
    medians = f"{len(full)} of {len(run.kernels())} shapes"
    return Result(medians, 100 * share, "% of bytes with a full ledger and buffers", at_least=100 * SHARE_STUDIED)


def cold_error(run: Run, thorough: Run) -> Result:
    """Where a shape has several entries, the nearest counts."""
    errors = []
    for entry in largest_shapes(run):
        peers = [each for each in thorough.kernels() if all(each[key] == entry[key] for key in ("name", "grid"))]
        ratios = [cold_bytes(entry) / cold_bytes(peer) for peer in peers if cold_bytes(peer)]
        errors.append(100 * min((abs(ratio - 1) for ratio in ratios), default=1))
    medians = f"{statistics.median(errors):.1f}% over the {len(errors)} largest shapes"
    return Result(medians, max(errors), "% from --study all at worst", at_most=2)


def against_ncu(native: Runs, explain: Runs, ncu: Runs) -> Result:
    by_ncu = len(re.findall(r"==PROF== Profiling ", ncu[0].stdout))
    require(by_ncu == NCU_LAUNCHES, f"ncu profiled {by_ncu} launches")
    shapes = len(explain[0].kernels())
    ours = loop_seconds(explain) - loop_seconds(native)
    theirs = (loop_seconds(ncu) - loop_seconds(native)) * shapes / by_ncu
    medians = f"ncu would add {theirs:.0f} s, scaled from {by_ncu} launches to {shapes} shapes"
    return Result(medians, theirs / ours, "x faster than ncu", at_least=5)


def model_judge(steady_limit: float) -> Callable[..., list[Result]]:
    def judge(_warm_up: Runs, native: Runs, explain: Runs, thorough: Runs, live: Runs, ncu: Runs) -> list[Result]:
        loops = f"native {loop_seconds(native):.1f} s, dramlens {loop_seconds(explain):.1f} s"
        steps = f"native {step_ms(native):.1f} ms, dramlens {step_ms(explain):.1f} ms a step in the last quarter"
        total, live_total = total_bytes(explain[0].report), total_bytes(live[0].report)
        totals = f"{total / 1e9:.1f} GB, live {live_total / 1e9:.1f} GB"
        return [
            Result(loops, loop_seconds(explain) - loop_seconds(native), "s added", at_most=6),
            Result("after the loop", statistics.median(map(seconds_to_report, explain)), "s to the report", at_most=3),
            Result(steps, step_ms(explain) / step_ms(native), "x native", at_most=steady_limit),
            depth(explain[0]),
            cold_error(explain[0], thorough[0]),
            Result(totals, 100 * abs(total / live_total - 1), "% from live", at_most=3),
            against_ncu(native, explain, ncu),
        ]

    return judge


def ballast(native: Runs, explain: Runs, heavy_native: Runs, heavy_explain: Runs) -> list[Result]:
    studied = depth(heavy_explain[0])
    require(studied.met(), f"with it, only {studied.value:.0f}% of the bytes have a full ledger and buffers")
    light = loop_seconds(explain) - loop_seconds(native)
    heavy = loop_seconds(heavy_explain) - loop_seconds(heavy_native)
    return [Result(f"{light:.1f} s added, {heavy:.1f} s with it", 100 * (heavy / light - 1), "% more", at_most=20)]


def model(name: str, steps: int, ballast_gib: int = 0) -> Job:
    return python("models", name, steps, ballast_gib, timeout=240)


def model_row(name: str, steps: int, steady_limit: float) -> Row:
    job = model(name, steps)
    in_loop = ("--nvtx", "--nvtx-include", "step/", "--launch-count", str(NCU_LAUNCHES))
    jobs = [
        model(name, 2),  # fills the caches of files and compilers, for which the native run would pay alone
        *with_dramlens(job, "explain"),
        job.under("explain", "--study", "all", label="study-all"),
        job.under("live"),
        job.under_ncu(*MEMORY_SECTIONS, *in_loop, *TO_FILE),
    ]
    return Row(f"{steps} steps", jobs, model_judge(steady_limit))


MODEL_ROWS = {
    "gpt2": model_row("gpt2", 60, 1.05),
    "resnet": model_row("resnet", 60, 1.05),
    "decode": model_row("decode", 128, 1.15),
    "graphs": model_row("graphs", 60, 1.15),
    "ballast": Row(
        "gpt2 with 40 GiB more allocated",
        [*with_dramlens(model("gpt2", 60), "explain"), *with_dramlens(model("gpt2", 60, 40), "explain")],
        ballast,
    ),
}
