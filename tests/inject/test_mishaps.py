"""Whatever goes wrong, the program runs as it would have, and one message says what happened."""

import fcntl

import pytest

from fake_machine import CASES, DRAMLENS, library, wait_until
from figures import ARRAY, KIB, assert_in_place, assert_only_timed, assert_replayed, assert_timed
from scoped import sanitizer_variables

FAULTED = ["wait: CUDA_ERROR_ILLEGAL_ADDRESS", "next call: CUDA_ERROR_ILLEGAL_ADDRESS"]


@pytest.mark.parametrize("mode", ["explain", "live", "cold", "sample"])
def test_without_permission_launches_are_only_timed(machine, mode):
    profile = machine.profile(
        "bump 3", "--mode", mode, prints="data: 3", quirks="no-permission", notices={"no-permission"}
    )
    assert_only_timed(profile.kernel("bump"), 3)


@pytest.mark.parametrize("mode", ["explain", "sample"])
def test_beside_a_tool_that_holds_the_counters_launches_are_only_timed(machine, mode):
    with open(machine.folder / "counters-0", "w") as counters:
        fcntl.flock(counters, fcntl.LOCK_EX)
        profile = machine.profile("bump 3", "--mode", mode, prints="data: 3", notices={"counters-busy"})
    assert_only_timed(profile.kernel("bump"), 3)


def test_on_a_gpu_without_counters_launches_are_only_timed(machine):
    profile = machine.profile("bump 3", prints="data: 3", quirks="unsupported-gpu", notices={"counters-unsupported"})
    assert_only_timed(profile.kernel("bump"), 3)


def test_beside_another_subscriber_nothing_is_profiled(machine):
    variables = {"CUDA_INJECTION64_PATH": library(), "DRAMLENS_OUTPUT": machine.output}
    done = machine.execute([CASES, "bump"], "other-subscriber", variables)
    assert (done.returncode, done.stdout) == (0, "data: 1\n")
    assert done.stderr.count("dramlens: another tool in this process already uses CUPTI") == 1
    profile = machine.read_profile()
    assert (list(profile.notices()), profile.kernels()) == (["cupti-subscriber"], [])


@pytest.mark.parametrize(
    "variable, value, words",
    [("DRAMLENS_MODE", "hot", "'hot' is not"), ("DRAMLENS_OUTPUT", "a-file/profile", "a-file")],
)
def test_a_setting_that_cannot_be_used_is_told_once(machine, variable, value, words):
    (machine.folder / "a-file").touch()
    done = machine.execute([CASES, "bump", 3], variables={"CUDA_INJECTION64_PATH": library(), variable: value})
    assert (done.returncode, done.stdout) == (0, "data: 3\n")
    (message,) = done.stderr.splitlines()
    assert words in message and "without profiling" in message


def test_a_rank_that_was_not_chosen_leaves_nothing(machine):
    variables = {"CUDA_INJECTION64_PATH": library(), "DRAMLENS_OUTPUT": machine.output, "DRAMLENS_RANKS": 1}
    done = machine.execute([CASES, "bump"], variables=variables)
    assert (done.returncode, done.stdout, done.stderr, machine.output.exists()) == (0, "data: 1\n", "", False)


def test_without_room_for_a_snapshot_the_study_is_in_place(machine):
    bump = machine.profile(f"crowded 1 {256 * KIB}", prints="data: 1").kernel("bump")
    assert_in_place(bump, "a snapshot of the program's memory does not fit on the device")


def test_without_room_for_a_flush_counting_stops(machine):
    assert_only_timed(machine.profile("crowded 3 0", prints="data: 3", notices={"device-memory"}).kernel("bump"), 3)


def test_live_needs_no_device_memory(machine):
    assert machine.profile("crowded 3 0", "--mode", "live", prints="data: 3").kernel("bump")["total_read"] == 3 * ARRAY


def test_the_program_can_have_all_the_memory_that_dramlens_held(machine):
    prints = ["lost bytes: 0", "all: CUDA_SUCCESS", "more: CUDA_ERROR_OUT_OF_MEMORY", "data: 1"]
    assert_replayed(machine.profile("takes_all_memory", prints=prints).kernel("bump"))


@pytest.mark.parametrize("sound_launches", [0, 20])
@pytest.mark.parametrize("mode", ["explain", "live", "cold", "sample"])
def test_the_program_sees_its_own_fault_and_the_report_names_it(machine, mode, sound_launches):
    profile = machine.profile(f"fault {sound_launches}", "--mode", mode, prints=FAULTED, notices={"program-fault"})
    assert "CUDA_ERROR_ILLEGAL_ADDRESS" in profile.notices()["program-fault"]
    assert profile.launches("fill") == 1
    if sound_launches:
        assert_timed(profile.kernel("bump"), sound_launches)


def test_a_fault_in_the_first_work_of_all_is_named(machine):
    profile = machine.profile("fault_first", prints=FAULTED[0], notices={"program-fault"})
    assert profile.launches("fill") == 1


@pytest.mark.parametrize("mode", ["explain", "live", "cold", "sample", "instrument"])
def test_a_program_that_outlasts_the_duration_gets_one_summary(machine, mode):
    command = [DRAMLENS, "run", "--output", machine.output, "--mode", mode, "--duration", "1s", "--", CASES, "pause"]
    done = machine.execute(command, meanwhile=lambda: wait_until((machine.output / "report.html").exists))
    assert (done.returncode, done.stderr.count("Report: ")) == (0, 1), done.stderr


def test_a_duration_that_ends_before_the_first_launch_is_named(machine):
    command = [DRAMLENS, "run", "--output", machine.output, "--duration", "1ms", "--", CASES, "late_bump", 1, 1000]
    # The command loads the driver to find out why there is no profile.
    done = machine.execute(command, variables=sanitizer_variables(DRAMLENS))
    assert (done.returncode, done.stdout) == (0, "data: 1\n")
    assert "no process used a GPU before --duration was over" in done.stderr
