"""Kernels that wait, or just take long, end as they would without dramlens."""

import pytest

from checks import assert_clean_run, assert_near, assert_timed, for_jobs, same_case
from jobs import cases

RELEASED = {"wait_for_stream": 1, "wait_with_queue": 2, "wait_for_host": 1, "wait_for_process": 1}
BUDGET = 5
WAITS = cases("waits", *RELEASED, "one_second").in_every_mode("--study-budget", str(BUDGET))


@for_jobs(WAITS)
def test_results_are_unchanged(run, job):
    assert_clean_run(run, job)


@pytest.mark.parametrize("case", RELEASED)
@for_jobs(WAITS)
def test_a_waiting_kernel_is_released(run, job, case):
    profiled, fields = same_case(run, job, case)
    assert fields["released"] == RELEASED[case]
    assert_timed(profiled, case, 1)
    if job.mode == "explain":
        study = profiled.kernel(case)["study"]
        print(study)
        assert study["method"] != "replay"
        assert any(words in study["reason"] for words in ("still running", "other work", "host"))


@for_jobs(WAITS)
def test_a_long_kernel_stays_within_the_study_budget(run, job):
    profiled, fields = same_case(run, job, "one_second")
    assert fields["checksum"] == 1
    assert_timed(profiled, "long_kernel", 1)
    assert_near("the kernel's time in ns", profiled.kernel("long_kernel")["total_ns"], 1e9, 0.05)
    assert_near("added ms", 1000 * (profiled.seconds - run(job.baseline).seconds), (-2000, 1000 * (BUDGET + 4)))


@pytest.mark.parametrize("way", [("live",), ("sample", "--sample-interval", "1ms")], ids=lambda way: way[0])
def test_a_kernel_that_outlasts_the_duration_keeps_its_bytes_and_time(run, way):
    profiled = run(cases("three_seconds").only_under(*way, "--duration", "2"))
    assert profiled.fields("three_seconds") == {"seconds": 3, "checksum": 1}
    assert_near("the kernel's time in ns", profiled.kernel("long_kernel")["total_ns"], 3e9, 0.05)
    assert "total_read" in profiled.kernel("long_kernel")


@pytest.mark.slow
def test_a_30_second_kernel_is_not_replayed_dozens_of_times(run):
    default_budget = 60
    profiled = run(cases("thirty_seconds", timeout=30 + default_budget + 10).under("explain"))
    assert profiled.status == 0, profiled.describe()
    assert profiled.fields("thirty_seconds") == {"seconds": 30, "checksum": 1}
    assert_timed(profiled, "long_kernel", 1)
    study = profiled.kernel("long_kernel")["study"]
    print(f"{profiled.seconds:.1f} s: {study}")
    assert any(words in study["reason"] for words in ("still running", "budget"))
