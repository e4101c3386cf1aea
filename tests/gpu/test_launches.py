"""Every kind of launch, context and CUDA version."""

import shutil

import pytest

from checks import (
    assert_chose_replay,
    assert_clean_run,
    assert_measured,
    assert_one_message,
    assert_same_result,
    assert_timed,
    for_jobs,
    measured_in_every_mode,
    same_case,
)
from jobs import PROGRAMS, Job, cases

MEASURED = ["cooperative", "cluster", "extra_arguments", "per_thread_stream"]
CONCURRENT = ["dependent", "host_threads"]
LAUNCHES = measured_in_every_mode(cases("launches", *MEASURED, *CONCURRENT))
CONTEXTS = measured_in_every_mode(cases("contexts", "two_contexts", "device_reset", "green_context"))
OLD_CUPTI = PROGRAMS / "libcupti-old.so"

# A control daemon of the job's own, which is told to quit however the program ends.
WITH_MPS = """
export CUDA_MPS_PIPE_DIRECTORY=$(mktemp -d) CUDA_MPS_LOG_DIRECTORY=$PWD
nvidia-cuda-mps-control -d || exit 77
trap 'echo quit | timeout 10 nvidia-cuda-mps-control; rm -r "$CUDA_MPS_PIPE_DIRECTORY"' EXIT
trap exit TERM
"$@"
"""


def has_figures(entry):
    return "dram_read" in entry.get("live", {}) or "dram_read" in entry.get("cold", {})


@for_jobs(LAUNCHES)
def test_results_are_unchanged(run, job):
    assert_clean_run(run, job)


@pytest.mark.parametrize("case", MEASURED)
@for_jobs(LAUNCHES)
def test_kinds_of_launch(run, job, case):
    profiled, sizes = same_case(run, job, case)
    assert_timed(profiled, case, sizes["launches"])
    assert_measured(profiled.kernel(case), job, sizes["bytes"])


@pytest.mark.parametrize("case", CONCURRENT)
@for_jobs(LAUNCHES)
def test_launches_that_could_overlap_are_waited_for_and_replayed(run, job, case):
    profiled, sizes = same_case(run, job, case)
    assert_timed(profiled, case, sizes["launches"])
    if job.mode == "explain":
        assert_chose_replay(profiled.kernel(case))


@for_jobs(CONTEXTS)
def test_two_contexts_take_turns_to_replay(run, job):
    assert_same_result(run, job)
    profiled, sizes = same_case(run, job, "two_contexts")
    for kernel in ("first_context", "two_contexts"):
        assert_timed(profiled, kernel, sizes["launches"])
        if job.mode == "explain":
            assert_chose_replay(profiled.kernel(kernel))


@for_jobs(CONTEXTS)
def test_profiling_goes_on_after_a_device_reset(run, job):
    profiled, sizes = same_case(run, job, "device_reset")
    for kernel in ("before_reset", "device_reset"):
        assert_timed(profiled, kernel, sizes["launches"])
    assert_measured(profiled.kernel("device_reset"), job, sizes["bytes"])


@for_jobs(CONTEXTS)
def test_a_green_context_is_measured_or_the_user_is_told(run, job):
    profiled, sizes = same_case(run, job, "green_context")
    assert_timed(profiled, "green_context", sizes["launches"])
    if not has_figures(profiled.kernel("green_context")):
        assert "green" in assert_one_message(profiled, "counters-unsupported")


@pytest.mark.slow
@for_jobs(cases("mps", "plain", launcher=("bash", "-c", WITH_MPS, "bash")).in_every_mode())
def test_under_mps_the_program_is_measured_or_the_user_is_told(run, job):
    if not shutil.which("nvidia-cuda-mps-control") or run(job.baseline).status != 0:
        pytest.skip("MPS does not work here")
    profiled = assert_same_result(run, job)
    if not any(has_figures(entry) for entry in profiled.kernels("plain")):
        assert "MPS" in assert_one_message(profiled, "counters-unsupported")


@for_jobs(measured_in_every_mode(Job("old_runtime", (PROGRAMS / "old_runtime",))))
def test_a_program_built_with_an_older_runtime(run, job):
    assert_clean_run(run, job)
    profiled, sizes = same_case(run, job, "old_runtime")
    print(f"runtime {sizes['version']}")
    assert_timed(profiled, "old_runtime", sizes["launches"])
    assert_measured(profiled.kernel("old_runtime"), job, sizes["bytes"])


@pytest.mark.skipif(not OLD_CUPTI.exists(), reason="the build needs -DDRAMLENS_OLD_CUPTI")
@for_jobs(measured_in_every_mode(cases("own_cupti", env={"OWN_CUPTI": str(OLD_CUPTI)})))
def test_a_program_that_brings_an_older_cupti(run, job):
    profiled = assert_same_result(run, job)
    if "cupti-version" in profiled.notices():
        assert_one_message(profiled, "cupti-version")
    else:
        sizes = profiled.fields("own_cupti")
        assert_timed(profiled, "own_cupti", sizes["launches"])
        assert_measured(profiled.kernel("own_cupti"), job, sizes["bytes"])
