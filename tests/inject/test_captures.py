"""Graphs, their changes, and work beside a capture."""

import pytest

from figures import (
    ARRAY,
    L2,
    SECTOR,
    assert_full_ledger,
    assert_in_place,
    assert_replayed,
    assert_timed,
    assert_unstudied,
    cold_traffic,
    duration_ns,
)

WHOLE = "the graph has one ledger for all its nodes: "
CAPTURING = "the program was capturing a graph, or making a context, at each of its launches"


def test_each_kernel_of_a_chain_gets_a_ledger(machine):
    profile = machine.profile("graph_chain 3", prints="total: 18")
    (graph,) = profile.graphs()
    assert (graph["launches"], graph["study"]["method"]) == (3, "replay")
    # Three memsets, a bump, a copy and an add.
    assert cold_traffic(graph) == ((1 + 1 + 2) * ARRAY, (3 + 1 + 1 + 1) * ARRAY)
    for name in ("bump", "add"):
        assert profile.kernel(name)["graph"] == graph["name"]
        assert_replayed(profile.kernel(name))
        assert_timed(profile.kernel(name), 3)


def test_live_a_graph_is_counted_whole_and_its_kernels_are_timed(machine):
    profile = machine.profile("graph_child 5", "--mode", "live", prints="data: 5")
    (graph,) = profile.graphs()
    assert (graph["launches"], graph["total_read"], graph["total_write"]) == (5, 5 * ARRAY, 5 * ARRAY)
    assert_timed(profile.kernel("bump"), 5)


@pytest.mark.parametrize(
    "case, reason, traffic, also_prints",
    [
        ("graph_branches", "it has branches, which may need to run together", (ARRAY, 2 * ARRAY), []),
        ("graph_child", "it has a child graph", (ARRAY, ARRAY), []),
        ("graph_updatable_by_kernels", "kernels can update its nodes", (ARRAY, ARRAY), []),
        ("graph_host_node", "it has a host node", (ARRAY, ARRAY), ["calls: 3"]),
        ("graph_memory_nodes", "it has memory nodes", (ARRAY, ARRAY), []),
        ("graph_signal", "it has a node that waits for or signals other work", (ARRAY, ARRAY + SECTOR), []),
        ("graph_host_copy", "it has a node that copies or sets host memory or an array", (ARRAY + 4, ARRAY), []),
    ],
)
def test_this_graph_is_studied_whole_and_in_place(machine, case, reason, traffic, also_prints):
    profile = machine.profile(f"{case} 3", prints=["data: 3", *also_prints])
    (graph,) = profile.graphs()
    assert_in_place(graph, WHOLE + reason, traffic)
    assert graph["launches"] == 3
    assert_timed(profile.kernel("bump"), 3)


def test_a_graph_with_a_conditional_node_is_measured_whole(machine):
    (graph,) = machine.profile("graph_conditional 3", prints="data: 3").graphs()
    assert_in_place(graph, WHOLE + "it has a conditional node, whose kernels get no entries", (ARRAY, ARRAY))
    assert graph["launches"] == 3


@pytest.mark.parametrize("options", [(), ("--mode", "live"), ("--mode", "sample"), ("--kernel-name", "bump")])
def test_a_loop_in_a_graph_has_its_kernels_and_its_time(machine, options):
    profile = machine.profile("graph_loop", *options, prints="data: 5")
    (graph,) = profile.graphs()
    assert graph["unseen_kernels"] == ["bump"]
    assert graph["total_ns"] >= 0.999 * 5 * duration_ns(2 * ARRAY)
    assert graph["total_read"] == pytest.approx(5 * ARRAY, abs=L2[0])
    assert graph["total_write"] == pytest.approx(5 * ARRAY, abs=L2[0])
    assert "`bump`" in " ".join(profile.report["verdict"])


def test_a_graph_without_kernels_is_not_replayed(machine):
    (graph,) = machine.profile("graph_without_kernels", prints="data: 9").graphs()
    assert_in_place(graph, WHOLE + "it has no kernel nodes", (0, ARRAY))


def test_a_graph_and_a_kernel_that_take_turns_are_both_studied_in_place(machine):
    profile = machine.profile("graph_beside_kernel 60", "--study-method", "in-place", prints=["data: 60", "other: 7"])
    assert_in_place(profile.graphs()[0], "--study-method in-place was given", (ARRAY, ARRAY))
    assert_full_ledger(profile.kernel("fill"))
    assert_timed(profile.kernel("bump"), 60)
    assert_timed(profile.kernel("fill"), 60)


@pytest.mark.parametrize("case", ["graph_nodes_set", "graph_nodes_set_generically"])
def test_changed_nodes_are_studied_anew(machine, case):
    profile = machine.profile(case, prints=["first half: 7", "second half: 9"])
    before, after = sorted(profile.kernels("bump"), key=lambda entry: entry["total_ns"])
    assert_replayed(before)
    assert_replayed(after, (2 * ARRAY, 2 * ARRAY))


def test_a_disabled_node_is_not_counted(machine):
    profile = machine.profile("graph_node_disabled 2", prints=["first half: 5", "second half: 0"])
    assert_timed(profile.kernel("bump"), 2)
    assert sorted(cold_traffic(graph) for graph in profile.graphs()) == [(ARRAY, 2 * ARRAY), (2 * ARRAY, 3 * ARRAY)]


def test_an_updated_graph_shows_its_new_kernel(machine):
    profile = machine.profile("graph_updated 2", prints="data: 7")
    for name in ("bump", "fill"):
        assert_replayed(profile.kernel(name))
        assert_timed(profile.kernel(name), 2)


def test_a_replaced_child_graph_is_another_graph(machine):
    profile = machine.profile("graph_child_replaced 2", prints="data: 7")
    assert sorted(cold_traffic(graph) for graph in profile.graphs()) == [(0, ARRAY), (ARRAY, ARRAY)]


@pytest.mark.parametrize("name, graphs", [("bump", 1), ("fill", 0)])
def test_a_name_picks_a_graph_only_if_it_holds_that_kernel(machine, name, graphs):
    profile = machine.profile("graph_beside_kernel", "--kernel-name", name, prints=["data: 1", "other: 7"])
    assert ([entry["name"] for entry in profile.kernels()], len(profile.graphs())) == ([name], graphs)


def test_a_capture_is_left_alone(machine):
    profile = machine.profile("work_beside_capture", prints=["data: 1", "other: 7"])
    # It adds an array to itself.
    assert profile.kernel("add")["study"]["method"] == "replay"
    assert cold_traffic(profile.kernel("add")) == (ARRAY, ARRAY)
    assert_unstudied(profile.kernel("fill"), CAPTURING)
    assert_timed(profile.kernel("fill"), 1)
    assert_timed(profile.kernel("bump"), 1)


@pytest.mark.threaded
def test_a_capture_is_left_alone_by_another_threads_launches(machine):
    profile = machine.profile("thread_beside_capture 5", prints=["captured: 5", "data: 7"])
    assert_unstudied(profile.kernel("fill"), CAPTURING)
    assert_timed(profile.kernel("fill"), 5)
    assert_replayed(profile.kernel("bump"))


def test_a_capture_that_never_began_is_not_waited_for(machine):
    prints = ["begin: CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED", "end: CUDA_ERROR_ILLEGAL_STATE", "data: 1"]
    assert_replayed(machine.profile("capture_refused", prints=prints).kernel("bump"))
