"""dramlens's own threads, locks, stack and memory stay out of the program's way."""

import re

import pytest

from checks import assert_clean_run, assert_near, assert_replayed, assert_same_result, assert_timed, for_jobs
from jobs import cases


@for_jobs([cases(case).under("explain") for case in ("small_stack", "context_churn", "beside_plugin", "deep_frame")])
def test_the_program_runs_as_it_would(run, job):
    case = job.baseline.name
    assert_clean_run(run, job)
    assert_timed(run(job), case, run(job).fields(case)["launches"])


def test_a_pool_that_holds_the_card_does_not_cost_each_step_the_counters(run):
    profiled = assert_same_result(run, cases("hoarding_pool").under("explain"))
    step_ns = int(re.search(r"median step took (\d+) ns", profiled.stderr)[1])
    # Taking the counters anew takes 0.2 s, and a pass 16 ms.
    assert_near("nanoseconds a step", step_ns, (0, 50e6))


@pytest.mark.smoke
@for_jobs([cases("left_behind").under("explain", label=f"explain-{attempt}") for attempt in range(3)])
def test_replays_that_wait_at_exit_are_made(run, job):
    profiled = assert_same_result(run, job)
    assert_replayed(profiled.kernel("left_behind"), profiled.fields("left_behind")["bytes"])
