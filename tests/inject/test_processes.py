"""A process ends, forks or becomes another, often while a replay is waiting."""

import signal

import pytest

from figures import TRAFFIC, assert_replayed, assert_timed, assert_unstudied, cold_traffic

ENDING = "the program was ending"


def wait_for_ledger(machine):
    def is_whole(entry):
        is_replayed = entry["study"]["method"] == "replay" and not entry["cold"]["missing"]
        return is_replayed and entry["total_ns"] and not entry["ledger"]["partial"]

    return lambda: machine.wait_for_profile(lambda profile: any(map(is_whole, profile.kernels("bump"))))


@pytest.mark.parametrize(
    "case, status",
    [
        ("return_from_main", 0),
        ("exit_with_status", 3),
        pytest.param("launching_thread_ends", 0, marks=pytest.mark.threaded),
    ],
)
def test_waiting_replays_are_made_before_the_end(machine, case, status):
    profile = machine.profile(case, prints="data: 1", status=status)
    assert profile.report["complete"]
    assert_replayed(profile.kernel("bump"))
    assert_timed(profile.kernel("bump"), 1)


@pytest.mark.threaded
@pytest.mark.parametrize("mode", ["live", "cold", "sample"])
def test_the_last_launches_are_counted_at_exit(machine, mode):
    profile = machine.profile("return_from_main 10", "--mode", mode, prints="data: 10", may_notice={"samples-lost"})
    assert_timed(profile.kernel("bump"), 10)
    assert profile.kernel("bump")["total_read"] == pytest.approx(10 * TRAFFIC["bump"][0], rel=0.05)


# Whether the replay was made by then depends on the machine's speed. The real launch was measured in any case.
@pytest.mark.threaded
def test_another_thread_may_call_exit(machine):
    profile = machine.profile("exit_from_thread", prints="data: 1", status=3)
    assert profile.report["complete"]
    assert cold_traffic(profile.kernel("bump")) == TRAFFIC["bump"]
    assert_timed(profile.kernel("bump"), 1)


def test_replays_are_made_at_exit_though_the_main_thread_had_none(machine):
    profile = machine.profile("launching_thread_stays", "--kernel-name", "bump", prints=["late: 7", "data: 8"])
    assert_replayed(profile.kernel("bump"))


def test_exit_does_not_wait_for_a_kernel_that_is_still_running(machine):
    profile = machine.profile("exit_while_running", prints="data: 1")
    assert_timed(profile.kernel("bump"), 1)
    # It would have a time if it had been given its 10 s.
    assert (profile.kernel("await_flag")["launches"], profile.kernel("await_flag")["total_ns"]) == (1, 0)


def test_a_launch_in_an_exit_handler_is_only_timed(machine):
    profile = machine.profile("launch_in_late_handler", prints=["data: 1", "late: 7"])
    assert_replayed(profile.kernel("bump"))
    assert_timed(profile.kernel("fill"), 1)
    assert_unstudied(profile.kernel("fill"), ENDING)


def test_a_launch_after_cuptis_static_objects_are_gone_runs(machine):
    profile = machine.profile("launch_in_early_handler", prints=["data: 1", "late: 7"])
    assert_replayed(profile.kernel("bump"))


def test_many_launches_after_cuptis_static_objects_are_gone_run(machine):
    profile = machine.profile("launch_in_early_handler 40", prints=["data: 40", "late: 7"])
    assert_replayed(profile.kernel("bump"))


@pytest.mark.threaded
@pytest.mark.parametrize("case, status", [("immediate_exit", 3), ("killed", -signal.SIGKILL)])
def test_a_process_that_is_cut_short_keeps_what_it_had(machine, case, status):
    prints = ["data: 1", "waiting"]
    profile = machine.profile(
        case, prints=prints, status=status, notices={"cut-short"}, meanwhile=wait_for_ledger(machine)
    )
    assert not profile.report["complete"]
    assert_replayed(profile.kernel("bump"))


@pytest.mark.threaded
@pytest.mark.parametrize("mode", ["live", "cold"])
def test_counts_are_kept_soon_after_the_last_launch(machine, mode):
    # The thread that files a pass is joined at the next one, or at exit, and _exit has neither.
    machine.variables["TSAN_OPTIONS"] = "report_thread_leaks=0"
    profile = machine.profile("exit_after_rest", "--mode", mode, prints="data: 1", status=3, notices={"cut-short"})
    assert profile.kernel("bump")["total_read"] == pytest.approx(TRAFFIC["bump"][0], rel=0.05)


@pytest.mark.threaded
@pytest.mark.parametrize("case, status", [("early_exit", 3), ("early_abort", -signal.SIGABRT)])
def test_a_process_that_is_cut_short_at_once_is_known_to_have_used_a_gpu(machine, case, status):
    profile = machine.profile(case, "--mode", "live", prints="data: 1", status=status, notices={"cut-short"})
    assert not profile.report["complete"] and len(profile.report["processes"]) == 1


def test_a_forked_child_that_exits_leaves_its_parents_profile_alone(machine):
    # In the child, what only the parent's other threads pointed to would look leaked.
    machine.variables["LSAN_OPTIONS"] = "detect_leaks=0"
    profile = machine.profile("fork_and_exit", prints=["child's status: 3", "data: 2"])
    assert len(profile.report["processes"]) == 1
    assert_replayed(profile.kernel("bump"))
    assert_timed(profile.kernel("bump"), 2)


def test_a_child_that_was_forked_before_cuda_has_its_own_profile(machine):
    profile = machine.profile("fork_before_cuda", prints=["data: 1", "child's status: 0", "data: 1"])
    assert len({process["pid"] for process in profile.report["processes"]}) == 2
    assert_replayed(profile.kernel("bump"))
    assert_timed(profile.kernel("bump"), 2)


def test_both_programs_of_an_exec_have_a_profile(machine):
    prints = ["data: 1", "waiting", "sum: 5"]
    profile = machine.profile("exec", prints=prints, notices={"cut-short"}, meanwhile=wait_for_ledger(machine))
    assert sorted(process["complete"] for process in profile.report["processes"]) == [False, True]
    assert_replayed(profile.kernel("bump"))
    assert_replayed(profile.kernel("add"))


def test_a_parent_gives_its_child_a_turn_with_the_counters(machine):
    profile = machine.profile("spawn", prints=["sum: 5", "child's status: 0", "data: 2"], notices={"shared-gpu"})
    assert_replayed(profile.kernel("bump"))
    assert_replayed(profile.kernel("add"))
