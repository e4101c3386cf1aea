"""Totals of kernels whose launches change over a run, in each mode, against arithmetic and their stated noise."""

import pytest

from checks import assert_near, for_jobs, same_case
from jobs import MODES, cases

JOBS = [cases(name).under(mode) for name in ("lengthening", "widening") for mode in (*MODES, "instrument")]
RUNS = 20


def error_and_noise(run, job):
    case = job.command[-1]
    profiled, sizes = same_case(run, job, case)
    entries, sides = profiled.kernels(case), ("total_read", "total_write")
    total, expected = sum(entry[side] for entry in entries for side in sides), sizes["read"] + sizes["written"]
    assert_near(job.name, total, expected, 0.03)
    return abs(total - expected), sum(entry["noise"].get(side, 0) for entry in entries for side in sides)


@for_jobs(JOBS)
def test_the_total_is_the_sum_of_all_launches(run, job):
    error, noise = error_and_noise(run, job)
    print(f"off by {error:,.0f}, with a noise of {noise:,.0f}")


@pytest.mark.slow
def test_the_noise_covers_the_error_in_19_runs_of_20(run):
    again = [job.baseline.under(job.mode, label=f"{job.mode}-again") for job in JOBS]
    covered = [error <= noise for error, noise in (error_and_noise(run, job) for job in JOBS + again)]
    assert len(covered) == RUNS and sum(covered) >= RUNS - 1
