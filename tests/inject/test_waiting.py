"""Work that waits for a later call is never waited for in turn: the fakes end a process that issues a barrier."""

import pytest

from figures import assert_in_place, assert_timed, assert_unstudied

OTHER_WORK = "other work was still running at each of its launches"
STILL_RUNNING = "it was still running after a bounded wait, so it may depend on other work"


@pytest.mark.parametrize("mode", ["explain", "live", "cold"])
def test_a_kernel_sees_what_a_later_one_writes(machine, mode):
    profile = machine.profile("kernel_awaits_kernel", "--mode", mode, prints="seen: 1", notices={"overlap"})
    assert (profile.launches("await_flag"), profile.launches("fill")) == (1, 1)
    if mode == "explain":
        assert_unstudied(profile.kernel("await_flag"), STILL_RUNNING)
        assert_unstudied(profile.kernel("fill"), OTHER_WORK)


def test_a_kernel_sees_what_the_host_writes_after_the_next_launch(machine):
    profile = machine.profile("kernel_awaits_host", prints=["seen: 1", "data: 1"], notices={"overlap"})
    assert_unstudied(profile.kernel("bump"), OTHER_WORK)


@pytest.mark.threaded
@pytest.mark.parametrize(
    "case, prints",
    [
        ("stream_awaits_value", ["data: 1"]),
        ("stream_awaits_host", ["gate: opened", "data: 1"]),
        ("destroyed_stream_awaits_host", ["data: 1", "gate: opened"]),
    ],
)
def test_a_launch_is_let_through_beside_a_stream_that_waits(machine, case, prints):
    bump = machine.profile(case, prints=prints).kernel("bump")
    assert_unstudied(bump, OTHER_WORK)
    assert_timed(bump, 1)


def test_a_long_kernel_is_measured_when_it_ends(machine):
    entry = machine.profile("long_kernel 1 600", prints="seen: 0").kernel("await_flag")
    # It reads and writes the one sector of its result.
    assert_in_place(entry, STILL_RUNNING, (32, 32))
    assert entry["total_ns"] >= 600e6


def test_a_kernel_that_outlasts_the_duration_is_measured(machine):
    entry = machine.profile("long_kernel 1 2000", "--duration", "700ms", prints="seen: 0").kernel("await_flag")
    assert_in_place(entry, STILL_RUNNING, (32, 32))
    assert entry["total_ns"] >= 2e9


def test_a_kernel_that_outlasts_the_duration_is_sampled_to_its_end(machine):
    options = ("--duration", "700ms", "--mode", "sample", "--sample-interval", "1ms")
    entry = machine.profile("long_kernel 1 2000", *options, prints="seen: 0").kernel("await_flag")
    assert entry["total_ns"] >= 2e9 and entry["counted_launches"] == 1


@pytest.mark.threaded
def test_a_replay_is_given_up_if_memory_is_freed_beside_waiting_work(machine):
    bump = machine.profile("freed_beside_waiting_work", prints=["data: 1", "gate: opened"]).kernel("bump")
    assert_in_place(bump, "memory was freed or changed hands while other work was still running")


def test_a_context_that_waits_for_an_event_is_not_waited_for(machine):
    prints = ["data: 1", "gate: opened"]
    profile = machine.profile("context_awaits_event 1 1500", prints=prints, notices={"lost-track"})
    assert "cuCtxWaitEvent" in profile.notices()["lost-track"]
    assert_timed(profile.kernel("bump"), 1)
