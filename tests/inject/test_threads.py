"""Several threads use the GPU at once."""

import pytest

from figures import ARRAY, TRAFFIC, assert_replayed, assert_timed, cold_traffic

pytestmark = pytest.mark.threaded

THREADS = 4
LAUNCHES = 30
# On a busy machine, a thread can be held up inside a call for longer than dramlens waits for it.
BUSY = {"overlap", "samples-lost"}


@pytest.mark.parametrize("case", ["threads_with_streams", "threads_with_default_streams"])
@pytest.mark.parametrize("mode", ["explain", "live", "cold", "sample"])
def test_every_threads_launches_run_once_and_are_counted(machine, case, mode):
    prints = [f"data: {LAUNCHES}"] * THREADS
    bump = machine.profile(f"{case} {LAUNCHES}", "--mode", mode, prints=prints, may_notice=BUSY).kernel("bump")
    assert_timed(bump, THREADS * LAUNCHES)
    assert bump["total_read"] == pytest.approx(THREADS * LAUNCHES * ARRAY, rel=0.02)


@pytest.mark.parametrize("method", ["auto", "in-place"])
def test_threads_allocate_and_free_beside_each_others_studies(machine, method):
    case = f"threads_that_allocate {LAUNCHES}"
    profile = machine.profile(case, "--study-method", method, prints=[f"data: {LAUNCHES}"] * THREADS, may_notice=BUSY)
    assert_timed(profile.kernel("add"), THREADS * LAUNCHES)
    assert cold_traffic(profile.kernel("add")) == TRAFFIC["add"]


def test_two_threads_start_cuda_at_once_on_two_gpus(machine):
    profile = machine.profile(f"threads_on_two_gpus {LAUNCHES} 1", prints=[f"data: {LAUNCHES}"] * 2)
    assert profile.launches("bump") == 2 * LAUNCHES
    for entry in profile.kernels("bump"):
        assert (entry["study"]["method"], cold_traffic(entry)) == ("replay", TRAFFIC["bump"])


# Nothing can be counted while the other thread makes or releases its context.
def test_a_thread_launches_while_another_starts_or_ends(machine):
    profile = machine.profile(f"threads_on_two_gpus {LAUNCHES}", prints=[f"data: {LAUNCHES}"] * 2, may_notice=BUSY)
    assert profile.launches("bump") == 2 * LAUNCHES


# The fakes use little stack, so this bounds only dramlens's own frames.
def test_a_thread_with_a_small_stack_can_launch(machine):
    assert_replayed(machine.profile("thread_with_small_stack", prints="data: 1").kernel("bump"))


def test_a_launch_goes_through_while_a_plugin_that_uses_the_gpu_loads(machine):
    assert_timed(machine.profile("launch_while_loading", prints="data: 1").kernel("bump"), 1)
