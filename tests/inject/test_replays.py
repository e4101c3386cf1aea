"""Launches and kinds of memory that are safe to replay are replayed, and their programs' results stay the same."""

import pytest

from figures import ARRAY, KIB, SECTOR, TRAFFIC, assert_replayed, assert_timed, cold_traffic


@pytest.mark.parametrize(
    "case",
    [
        "arguments_in_extra",
        "cooperative",
        "programmatic",
        "library_kernel",
        "shared_memory_lowered",
        "shared_memory_of_library_lowered",
        "pitched",
        "stream_ordered",
        "from_pool",
        "mapped",
        "made_read_only",
        "freed_at_once",
        "variable_as_argument",
        "variable_unloaded",
        "texture",
        "beside_host_memory",
    ],
)
def test_bump_is_replayed(machine, case):
    bump = machine.profile(case, prints="data: 1").kernel("bump")
    assert_replayed(bump)
    assert_timed(bump, 1)


@pytest.mark.parametrize("case, kernel", [("variable", "bump_variable"), ("managed_variable", "bump_managed")])
def test_a_variable_that_the_program_has_not_asked_for_is_put_back(machine, case, kernel):
    assert_replayed(machine.profile(case, prints="data: 1").kernel(kernel), TRAFFIC["bump"])


def test_memory_that_is_reached_through_other_memory_is_put_back(machine):
    entry = machine.profile("described", prints="data: 1").kernel("bump_described")
    assert entry["study"]["method"] == "replay"
    assert cold_traffic(entry) == (ARRAY + SECTOR, ARRAY)


def test_a_copy_that_comes_while_a_replay_waits_is_kept(machine):
    assert_replayed(machine.profile("copy_after_kernel", prints="data: 7").kernel("bump"))


def test_a_persisting_window_is_cleared_for_the_cold_figures(machine):
    assert_replayed(machine.profile("persisting_reads", prints=["sum: 5", "window: 16384"]).kernel("add"))


def test_live_a_persisting_window_saves_its_size_in_all_launches_but_the_first(machine):
    profile = machine.profile("persisting_reads 10", "--mode", "live", prints=["sum: 5", "window: 16384"])
    assert profile.kernel("add")["total_read"] == pytest.approx(10 * 2 * ARRAY - 9 * 16 * KIB)


def test_a_study_in_place_leaves_the_stream_its_window(machine):
    profile = machine.profile("persisting_reads 40", "--study-method", "in-place", prints=["sum: 5", "window: 16384"])
    assert cold_traffic(profile.kernel("add")) == TRAFFIC["add"]


def test_stores_inside_a_persisting_window_are_found(machine):
    assert cold_traffic(machine.profile("persisting_writes", prints="data: 1").kernel("bump")) == TRAFFIC["bump"]
