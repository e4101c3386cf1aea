"""Two unlike GPUs, peers, and several contexts on one GPU."""

import pytest

from figures import (
    ARRAY,
    L2,
    PEAK,
    SECTOR,
    TRAFFIC,
    assert_in_place,
    assert_only_timed,
    assert_replayed,
    assert_timed,
    cold_traffic,
    duration_ns,
)


def test_both_gpus_are_described(machine):
    profile = machine.profile("two_gpus 2", prints=["data: 2"] * 2)
    (process,) = profile.report["processes"]
    described = [(device["ordinal"], device["name"], device["l2_bytes"]) for device in process["devices"]]
    assert described == [(0, "Synthetic GPU S", L2[0]), (1, "Synthetic GPU L", L2[1])]
    assert profile.launches("bump") == 4


@pytest.mark.parametrize("gpu", [0, 1])
def test_one_gpu_can_be_chosen_and_has_its_own_l2_and_peak(machine, gpu):
    profile = machine.profile("two_gpus 2", "--devices", gpu, prints=["data: 2"] * 2)
    bump = profile.kernel("bump")
    assert_replayed(bump)
    assert (bump["launches"], bump["total_ns"]) == (2, 2 * duration_ns(2 * ARRAY, gpu))
    assert (bump["cold"]["dram_write_deferred"], profile.report["peak_bytes_per_second"]) == (L2[gpu], PEAK[gpu])


def test_one_kernel_on_unlike_gpus_has_an_entry_for_each(machine):
    entries = machine.profile("two_gpus", prints=["data: 1"] * 2).kernels("bump")
    found = sorted((entry["cold"]["dram_write_deferred"], entry["total_ns"]) for entry in entries)
    assert found == [(L2[gpu], duration_ns(2 * ARRAY, gpu)) for gpu in (0, 1)]


def test_peer_access_ends_replays_on_both_gpus(machine):
    reason = "a peer GPU has access to the program's memory"
    profile = machine.profile("peer_access", prints="data: 12")
    assert_replayed(profile.kernel("fill"))
    assert_in_place(profile.kernel("bump"), reason)
    # Only its description is in its own GPU's DRAM.
    assert_in_place(profile.kernel("bump_described"), reason, (SECTOR, 0))


def test_a_copy_from_a_peer_is_not_undone(machine):
    profile = machine.profile("peer_copy", prints="data: 11")
    assert_replayed(profile.kernel("fill"))
    reason = "the program copies between peer GPUs or contexts, which a replay could undo"
    assert_in_place(profile.kernel("bump"), reason)
    (copy,) = profile.transfers("copy-peer")
    assert (copy["launches"], copy["total_read"]) == (1, ARRAY)


def test_contexts_that_follow_each_other_do_not_share_the_gpu(machine):
    bump = machine.profile("contexts_in_turn 2", prints=["data: 2"] * 2).kernel("bump")
    assert_replayed(bump)
    assert_timed(bump, 4)


@pytest.mark.parametrize("mode", ["explain", "cold"])
def test_contexts_side_by_side_take_turns(machine, mode):
    prints = ["second: 7", "data: 2"]
    profile = machine.profile("contexts_side_by_side", "--mode", mode, prints=prints, notices={"shared-gpu"})
    for name, launches in (("bump", 2), ("fill", 1)):
        assert profile.kernel(name)["study"]["method"] == ("replay" if mode == "explain" else "in-place")
        assert cold_traffic(profile.kernel(name)) == TRAFFIC[name]
        assert_timed(profile.kernel(name), launches)


def test_studies_are_finished_before_a_reset_and_go_on_after_it(machine):
    profile = machine.profile("reset", prints=["before: 7", "data: 1"])
    assert_replayed(profile.kernel("fill"))
    assert_replayed(profile.kernel("bump"))


@pytest.mark.threaded
def test_sampling_goes_on_after_a_reset(machine):
    options = ("--mode", "sample", "--sample-interval", "5us")
    profile = machine.profile("reset 10", *options, prints=["before: 7", "data: 10"])
    assert profile.kernel("bump")["total_read"] == pytest.approx(10 * ARRAY, rel=0.02)


def test_launches_in_a_green_context_are_only_timed(machine):
    profile = machine.profile("green_context 2", prints="data: 2", notices={"counters-unsupported"})
    assert "green contexts" in profile.notices()["counters-unsupported"]
    assert_only_timed(profile.kernel("bump"), 2)


def test_a_graph_that_copies_between_contexts_is_not_replayed(machine):
    profile = machine.profile("graph_copies_between_contexts", prints="data: 1", notices={"shared-gpu"})
    assert [graph["study"]["method"] for graph in profile.graphs()] == ["in-place"]
