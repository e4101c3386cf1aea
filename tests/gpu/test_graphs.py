"""CUDA graphs: capture, nodes, updates, and graphs that cannot be taken apart."""

import pytest

from checks import (
    assert_clean_run,
    assert_cold,
    assert_full_ledger,
    assert_near,
    assert_timed,
    for_jobs,
    ledger,
    same_case,
)
from jobs import cases

WHOLE = {
    "host_node": "host",
    "memory_nodes": "memory",
    "conditional_node": "conditional",
    "child_graph": "child",
    "branches": "branches",
}
UPDATED = ["updated_graph", "updated_child_graph"]
GRAPHS = cases("graphs", "kernel_nodes", "capture_beside_thread", *UPDATED, *WHOLE).in_every_mode()
STREAMS = cases("conditional_stream").in_every_mode()


@for_jobs(GRAPHS)
def test_results_are_unchanged(run, job):
    assert_clean_run(run, job)


@for_jobs(GRAPHS)
def test_each_kernel_node_has_its_own_entry(run, job):
    profiled, sizes = same_case(run, job, "kernel_nodes")
    (graph,) = profiled.inside("kernel_nodes", "graph")
    assert graph["launches"] == sizes["launches"]
    for node, size in (("whole_node", sizes["bytes"]), ("half_node", sizes["bytes"] / 2)):
        assert_timed(profiled, node, sizes["launches"])
        assert profiled.kernel(node)["graph"] == graph["name"]
        if job.mode == "explain":
            assert_full_ledger(profiled.kernel(node), size)
    if job.mode == "cold":
        assert_cold(graph, sizes["bytes"])


@for_jobs(GRAPHS)
def test_no_launch_is_charged_with_the_profilers_time(run, job):
    # No kernel here moves more than 2 MiB, which takes microseconds.
    assert [entry["name"] for entry in run(job).kernels() if entry.get("max_ns", 0) > 1e6] == []


@for_jobs(GRAPHS)
def test_a_capture_survives_another_threads_launches(run, job):
    profiled, sizes = same_case(run, job, "capture_beside_thread")
    assert_timed(profiled, "captured_node", sizes["launches"])
    assert_timed(profiled, "beside_capture", sizes["launches"])


@for_jobs(GRAPHS)
def test_an_updated_graph_shows_its_current_nodes(run, job):
    profiled, sizes = same_case(run, job, "updated_graph")
    for node in ("original_node", "updated_node", "reset_node"):
        assert_timed(profiled, node, sizes["launches"])
        assert profiled.kernel(node)["graph"]


@for_jobs(GRAPHS)
def test_an_updated_child_graph_shows_its_current_node(run, job):
    profiled, sizes = same_case(run, job, "updated_child_graph")
    for node in ("original_child", "updated_child"):
        assert_timed(profiled, node, sizes["launches"])
    assert profiled.kernel("original_child")["graph"] != profiled.kernel("updated_child")["graph"]


@pytest.mark.parametrize(
    "case, node", [("branches", "first_branch"), ("branches", "second_branch"), ("child_graph", "in_child_graph")]
)
@for_jobs(GRAPHS)
def test_a_node_of_a_graph_with_one_ledger_keeps_its_launches_and_times(run, job, case, node):
    profiled, sizes = same_case(run, job, case)
    assert_timed(profiled, node, sizes["launches"])


@for_jobs(GRAPHS)
def test_a_conditional_nodes_kernel_is_named_and_timed(run, job):
    profiled, sizes = same_case(run, job, "conditional_node")
    (graph,) = profiled.inside("conditional_node", "graph")
    assert graph["unseen_kernels"] == ["conditional_body"]
    # A launch takes at least a microsecond.
    assert graph["total_ns"] >= 1000 * sizes["launches"]


@for_jobs(STREAMS)
def test_a_graph_has_all_bytes_of_its_conditional_node(run, job):
    profiled, sizes = same_case(run, job, "conditional_stream")
    (graph,) = profiled.inside("conditional_stream", "graph")
    for side in ("total_read", "total_write"):
        assert_near(side, graph.get(side), sizes["launches"] * sizes["bytes"], 0.03)


@pytest.mark.parametrize("case", WHOLE)
@for_jobs(GRAPHS)
def test_other_graphs_get_one_ledger_and_say_so(run, job, case):
    profiled, sizes = same_case(run, job, case)
    (graph,) = profiled.inside(case, "graph")
    assert graph["launches"] == sizes["launches"]
    if job.mode == "explain":
        print(graph["study"])
        assert graph["study"]["method"] == "in-place"
        assert WHOLE[case] in graph["study"]["reason"]
        assert_near("requested", ledger(graph, "read").get("requested"), sizes["bytes"], 0.02)
        assert [finding["text"] for finding in graph["findings"] if finding["actionable"]] == []
        # The nodes that are not kernels make traffic of their own.
        assert_near("cold read", graph["cold"].get("dram_read"), sizes["bytes"], 0.1)
