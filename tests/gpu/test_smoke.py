"""Each mode and each method once. With the others that are marked `smoke`, they show whether a build works at all."""

import pytest

from checks import (
    MIB,
    assert_clean_run,
    assert_full_ledger,
    assert_measured,
    assert_near,
    assert_same_result,
    assert_study,
    assert_timed,
    cold_written,
    for_jobs,
    measured_in_every_mode,
    same_case,
)
from jobs import cases, vec_add

pytestmark = pytest.mark.smoke

CASES = cases("smoke", "plain", "pooled")


@for_jobs(measured_in_every_mode(CASES))
def test_each_mode(run, job):
    assert_clean_run(run, job)
    for case in ("plain", "pooled"):
        profiled, sizes = same_case(run, job, case)
        assert_timed(profiled, case, sizes["launches"])
        assert_measured(profiled.kernel(case), job, sizes["bytes"])


def test_a_study_in_place(run):
    job = cases("smoke-in-place", "crowded").under("explain", "--study-method", "in-place")
    profiled, sizes = same_case(run, job, "crowded")
    assert_study(profiled.kernel("crowded"), "in-place", "--study-method")
    assert_full_ledger(profiled.kernel("crowded"), sizes["bytes"])


def test_samples_add_up_to_the_arithmetic(run):
    profiled = assert_same_result(run, vec_add(64 * MIB, 200).under("sample"))
    assert_near("sampled read", profiled.kernel("vec_add")["live"]["dram_read"], 8 * 64 * MIB, 0.05)


def test_the_variable_alone_explains_vec_add(run):
    profiled = assert_same_result(run, vec_add(MIB).injected_by("CUDA_INJECTION64_PATH"))
    entry = profiled.kernel("vec_add")
    assert (profiled.profile / "report.html").stat().st_size > 0
    assert_near("written and deferred", cold_written(entry), 4 * MIB, 0.005)
    assert "main" in entry["call_site"]
