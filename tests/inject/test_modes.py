"""Each mode and study method gives the bytes and times that arithmetic does."""

import re

import pytest

from fake_machine import CASES, library
from figures import (
    ARRAY,
    ENOUGH_LAUNCHES,
    KIB,
    L2,
    TRAFFIC,
    assert_full_ledger,
    assert_in_place,
    assert_replayed,
    assert_timed,
    assert_unstudied,
    cold_traffic,
    ledger,
)


def by_buffer(entry):
    return [(buffer["argument"], buffer["l2_read"], buffer["l2_write"]) for buffer in entry["buffers"]]


def test_one_launch_is_enough_for_a_full_ledger(machine):
    add = machine.profile("add", prints="sum: 5").kernel("add")
    assert_replayed(add)
    assert_timed(add, 1)
    assert by_buffer(add) == [(0, ARRAY, 0), (1, ARRAY, 0), (2, 0, ARRAY)]
    assert (add["grid"], add["block"]) == ([4, 1, 1], [256, 1, 1])
    assert "case_add" in add["call_site"]


def test_the_stores_of_a_small_kernel_are_all_deferred(machine):
    add = machine.profile("add 1 1024", prints="sum: 5").kernel("add")
    assert_replayed(add, (8 * KIB, 4 * KIB))
    assert (add["cold"]["dram_write"], ledger(add, "write")["deferred"]) == (0, -4 * KIB)
    assert add["warm"]["dram_read"] == 0


def test_a_large_kernel_leaves_a_whole_l2_dirty(machine):
    bump = machine.profile("bump", prints="data: 1").kernel("bump")
    assert (bump["cold"]["dram_write"], bump["cold"]["dram_write_deferred"]) == (ARRAY - L2[0], L2[0])


def test_replays_of_kernels_that_feed_each_other_change_nothing(machine):
    profile = machine.profile("pipeline 40", prints=f"total: {sum(range(11, 51))}")
    for name, launches in (("fill", 1), ("bump", 40), ("add", 40)):
        assert_replayed(profile.kernel(name))
        assert_timed(profile.kernel(name), launches)


def test_a_study_in_place_reaches_the_same_ledger(machine):
    add = machine.profile(f"add {ENOUGH_LAUNCHES}", "--study-method", "in-place", prints="sum: 5").kernel("add")
    assert_in_place(add, "--study-method in-place was given")
    assert_full_ledger(add)
    assert_timed(add, ENOUGH_LAUNCHES)
    assert by_buffer(add) == [(0, ARRAY, 0), (1, ARRAY, 0), (2, 0, ARRAY)]


def test_a_study_in_place_of_one_launch_is_partial(machine):
    add = machine.profile("add", "--study-method", "in-place", prints="sum: 5").kernel("add")
    assert_in_place(add, "--study-method in-place was given")
    assert add["ledger"]["partial"].startswith("Not measured")


# 1,500 launches fill more than one pass, and come to share ranges.
@pytest.mark.parametrize("launches", [10, 1500])
def test_live_counts_every_launch_of_data_that_overflows_l2(machine, launches):
    bump = machine.profile(f"bump {launches}", "--mode", "live", prints=f"data: {launches}").kernel("bump")
    assert_timed(bump, launches)
    assert bump["counted_launches"] == launches
    # Each range has a floor of 256 B, which is shared out among its launches.
    assert (bump["total_read"], bump["total_write"]) == pytest.approx((launches * ARRAY, launches * ARRAY), abs=256)
    assert bump["study"]["method"] == "none"


def test_live_sees_no_traffic_for_data_that_l2_holds(machine):
    add = machine.profile("add 10 1024", "--mode", "live", prints="sum: 5").kernel("add")
    assert (add["launches"], add["total_read"], add["total_write"]) == (10, 0, 0)


def test_cold_sees_all_the_traffic_of_data_that_l2_holds(machine):
    add = machine.profile("add 10 1024", "--mode", "cold", prints="sum: 5").kernel("add")
    assert cold_traffic(add) == (8 * KIB, 4 * KIB)
    assert (add["total_read"], add["total_write"]) == (80 * KIB, 40 * KIB)
    assert_timed(add, 10, (8 * KIB, 4 * KIB))


@pytest.mark.threaded
def test_samples_are_shared_out_among_launches(machine):
    options = ("--mode", "sample", "--sample-interval", "5us")
    bump = machine.profile("bump 20", *options, prints="data: 20").kernel("bump")
    assert_timed(bump, 20)
    # A sample may hold the end of one piece of work and the start of the next.
    assert (bump["total_read"], bump["total_write"]) == pytest.approx((20 * ARRAY, 20 * ARRAY), rel=0.02)


@pytest.mark.threaded
def test_lost_samples_are_told_and_sampling_goes_on(machine):
    profile = machine.profile(
        "early_and_late 20 300", "--mode", "sample", prints="data: 21", quirks="sample-overflow",
        notices={"samples-lost"},
    )
    assert profile.kernel("bump")["live"]["dram_read"] == pytest.approx(ARRAY, rel=0.1)


def test_two_sizes_of_one_kernel_are_kept_apart(machine):
    profile = machine.profile("two_sizes 3", prints=["small: 3", "large: 3"])
    small, large = sorted(profile.kernels("bump"), key=lambda entry: entry["total_ns"])
    for entry, size in ((small, ARRAY), (large, 8 * ARRAY)):
        assert_replayed(entry, (size, size))
        assert_timed(entry, 3, (size, size))


def test_an_argument_that_changes_nothing_makes_no_new_entries(machine):
    fill = machine.profile("seeds 100", prints="data: 100").kernel("fill")
    assert_replayed(fill)
    assert_timed(fill, 100)


def test_the_total_of_a_kernel_that_grows_is_its_sum(machine):
    profile = machine.profile("growing 100", "--mode", "cold", prints="data: 100")
    total = sum(entry["total_read"] for entry in profile.kernels())
    assert total == pytest.approx(sum(ARRAY + 4 * KIB * launch for launch in range(100)), rel=0.03)


def test_no_budget_means_no_study(machine):
    bump = machine.profile("bump 3", "--study-budget", "0", prints="data: 3").kernel("bump")
    assert_unstudied(bump, "the study budget was spent; --study-budget raises it")
    assert bump["total_read"] == 3 * ARRAY


@pytest.mark.parametrize("mode", ["explain", "live"])
def test_a_metric_that_is_asked_for_is_collected_and_a_misspelt_one_is_named(machine, mode):
    options = ("--mode", mode, "--metrics", "dram__sectors_read.sum,dram__sectors_writ.sum")
    profile = machine.profile("add", *options, prints="sum: 5", notices={"unknown-metric"})
    assert "Did you mean dram__sectors_write.sum?" in profile.notices()["unknown-metric"]
    counters = [counter for counter in profile.kernel("add")["counters"] if counter["name"] == "dram__sectors_read.sum"]
    # Raw counters include the range's floor of 256 B.
    assert counters[0]["value"] == pytest.approx((TRAFFIC["add"][0] + 256) / 32)


@pytest.mark.parametrize("mode, metric", [("live", "lts__d_sectors_fill_device"), ("sample", "dram__sectors_read")])
def test_a_metric_that_the_mode_has_no_room_for_is_named(machine, mode, metric):
    options = ("--mode", mode, "--metrics", metric)
    profile = machine.profile(
        "add", *options, prints="sum: 5", notices={"metric-needs-passes"}, may_notice={"samples-lost"}
    )
    assert "--mode explain" in profile.notices()["metric-needs-passes"]


def test_the_variable_alone_gives_a_report(machine):
    done = machine.execute([CASES, "add"], variables={"CUDA_INJECTION64_PATH": library()})
    assert (done.returncode, done.stdout) == (0, "sum: 5\n"), done.stderr
    machine.output = machine.folder / "dramlens-out"
    assert "524 kB" in done.stderr and "report.html" in done.stderr
    assert "Synthetic GPU S" in (machine.output / "report.html").read_text()
    assert_replayed(machine.read_profile().kernel("add"))


def test_preloading_the_library_is_enough_too(machine):
    if re.search(rb"san(-x86_64)?\.so", library().read_bytes()):
        pytest.skip("a sanitizer's runtime must be loaded before any other library")
    variables = {"LD_PRELOAD": library(), "DRAMLENS_OUTPUT": machine.output, "DRAMLENS_NVTX_INCLUDE": "load"}
    done = machine.execute([CASES, "ranges"], variables=variables)
    assert (done.returncode, done.stdout) == (0, "data: 31\n"), done.stderr
    assert machine.read_profile().launches() == 16
