"""Each reason not to replay a kernel is seen, and named."""

import re

import pytest

from figures import (
    ARRAY,
    ENOUGH_LAUNCHES,
    SECTOR,
    TRAFFIC,
    assert_full_ledger,
    assert_in_place,
    assert_replayed,
    assert_timed,
    assert_unstudied,
    ledger,
    duration_ns,
)

PEER = "a peer GPU has access to the program's memory"
GRAPH_MEMORY = "the program has memory that a graph allocated"
IPC = "the program shares memory with another process through IPC"


@pytest.mark.parametrize(
    "case, kernel, reason",
    [
        ("device_heap", "bump_with_heap", "the program uses the device heap"),
        ("child_kernel", "bump_by_child", "it launches kernels or steers a graph from the device"),
        ("managed", "bump", "the program has managed memory, which the host can change at any time"),
        ("mapping_exported", "bump", IPC),
        ("prepared_for_rdma", "bump", "the program has prepared memory for a network card or disk (RDMA)"),
        ("graphics_import", "bump", "the program shares memory with a graphics API"),
        ("captured_allocation", "bump", GRAPH_MEMORY),
        ("allocation_node", "bump", GRAPH_MEMORY),
        ("memory_of_generic_node", "bump", "an argument points to device memory that dramlens does not track"),
        ("unloaded_during_capture", "bump", "code was unloaded during a capture"),
        ("peer_access_to_pool", "bump", PEER),
        ("peer_access_to_mapping", "bump", PEER),
        pytest.param(
            "managed_variable_and_thread",
            "bump_managed",
            "the program has __managed__ variables, which its other threads can change at any time",
            marks=pytest.mark.threaded,
        ),
    ],
)
def test_it_is_studied_in_place_for_this_reason(machine, case, kernel, reason):
    entry = machine.profile(f"{case} 3", prints="data: 3").kernel(kernel)
    assert_in_place(entry, reason, TRAFFIC["bump"])
    assert_timed(entry, 3, TRAFFIC["bump"])


@pytest.mark.parametrize(
    "quirk, reason",
    [
        ("hidden-cubins", "its code could not be inspected"),
        ("pageable-access", "kernels use pageable host memory"),
        ("no-host-counter", "this GPU cannot show that it leaves host memory alone"),
    ],
)
def test_on_this_machine_no_kernel_is_replayed(machine, quirk, reason):
    assert_in_place(machine.profile("bump 3", prints="data: 3", quirks=quirk).kernel("bump"), reason)


def test_a_variable_that_cannot_be_found_cannot_be_saved(machine):
    entry = machine.profile("variable_unread", prints="wait: CUDA_SUCCESS", quirks="hidden-variables").kernels()[0]
    assert_in_place(entry, "a variable of its module could not be found", TRAFFIC["bump"])


def test_a_kernel_that_prints_does_so_once_a_launch_and_still_gets_its_ledger(machine):
    lines = [f"the first word is {launch + 1}" for launch in range(ENOUGH_LAUNCHES)] + [f"data: {ENOUGH_LAUNCHES}"]
    entry = machine.profile(f"printing {ENOUGH_LAUNCHES}", prints=lines).kernel("bump_and_print")
    assert_in_place(entry, "it can call printf", TRAFFIC["bump"])
    assert_full_ledger(entry, TRAFFIC["bump"])


def test_a_surface_prevents_replays_only_while_it_exists(machine):
    profile = machine.profile("surface", prints="data: 1")
    assert_in_place(profile.kernel("bump"), "the program has a surface, and a snapshot cannot hold CUDA arrays")
    assert_replayed(profile.kernel("fill"))


def test_host_memory_as_an_argument(machine):
    bump = machine.profile(f"host_argument {ENOUGH_LAUNCHES}", prints=f"data: {ENOUGH_LAUNCHES}").kernel("bump")
    assert_in_place(bump, "an argument points to host memory", (0, 0))
    assert (ledger(bump, "read")["host-or-peer"], ledger(bump, "write")["host-or-peer"]) == (-ARRAY, -ARRAY)


def test_host_memory_that_only_the_counters_show(machine):
    entry = machine.profile("host_described", prints="data: 1").kernel("bump_described")
    assert_in_place(entry, "it touches host memory", (SECTOR, 0))


def test_a_free_that_failed(machine):
    profile = machine.profile("failed_free", prints=["free: CUDA_ERROR_INVALID_VALUE", "data: 1"])
    assert_in_place(profile.kernel("bump"), "the program failed to free some memory")


def test_a_launch_that_failed_is_neither_counted_nor_replayed(machine):
    profile = machine.profile("first_launch_fails 3", prints=["launch: CUDA_ERROR_INVALID_VALUE", "data: 3"])
    assert_in_place(profile.kernel("bump"), "its first launch failed")
    assert_timed(profile.kernel("bump"), 3)


def test_memory_that_another_process_writes(machine):
    profile = machine.profile("ipc", prints=["child's status: 0", "data: 21"], notices={"shared-gpu"})
    assert_replayed(profile.kernel("fill"))
    assert_in_place(profile.kernel("bump"), IPC)
    # The child adds the array to itself, and so reads it from DRAM once.
    assert_in_place(profile.kernel("add"), IPC, (ARRAY, ARRAY))


def test_a_pool_that_two_contexts_use(machine):
    profile = machine.profile("pool_of_two_contexts", prints="data: 1", notices={"shared-gpu"})
    assert_in_place(profile.kernel("bump"), "another context can write the same pooled or mapped memory")


def test_an_argument_of_another_context(machine):
    bump = machine.profile("argument_of_other_context", prints="data: 0", notices={"shared-gpu"}).kernel("bump")
    assert_in_place(bump, "an argument points to the memory of another context or a peer GPU", (0, 0))


def test_a_pool_that_outlives_a_reset(machine):
    profile = machine.profile("reset 1 1", prints=["before: 7", "data: 1"])
    assert_in_place(profile.kernel("bump"), "pooled or mapped memory outlived a device reset")


def test_replays_that_would_take_too_long(machine):
    entry = machine.profile("long_kernel 1 60", "--study-budget", "4", prints="seen: 0").kernel("await_flag")
    assert entry["study"]["method"] == "in-place"
    assert re.fullmatch(r"replays would take about [0-9.]+ s, too much of the study budget", entry["study"]["reason"])


def test_a_launch_that_hides_its_arguments_is_only_counted(machine):
    bump = machine.profile("launch_grid 3", prints="data: 3").kernel("bump")
    assert_unstudied(bump, "it was launched through cuLaunch or cuLaunchGrid, which hide its arguments")
    assert_timed(bump, 3)
    assert bump["total_read"] == 3 * ARRAY


def test_an_unknown_way_to_launch_ends_the_counting(machine):
    profile = machine.profile("multi_device_launch", prints="data: 3", notices={"lost-track"})
    assert "cuLaunchCooperativeKernelMultiDevice" in profile.notices()["lost-track"]
    assert_timed(profile.kernel("bump"), 2)


def test_memory_of_a_generic_graph_node_is_not_changed(machine):
    profile = machine.profile("memory_of_generic_node 1 1", prints="data: 1")
    assert_in_place(profile.kernel("bump_described"), GRAPH_MEMORY, (ARRAY + SECTOR, ARRAY))


def test_a_kernel_that_launches_kernels_names_them(machine):
    parent = machine.profile("child_kernel 3", prints="data: 3").kernel("bump_by_child")
    assert parent["unseen_kernels"] == ["bump_as_child"]
    assert parent["total_ns"] >= 0.999 * 3 * duration_ns(2 * ARRAY)


def test_nothing_is_replayed_if_the_program_and_the_driver_are_newer_than_cupti(machine):
    profile = machine.profile("bump", prints="data: 1", quirks="older-cupti", notices={"cupti-version"})
    study = profile.kernel("bump")["study"]
    assert study["method"] == "in-place" and "calls of CUDA 13." in study["reason"]
