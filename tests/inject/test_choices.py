"""Which launches are profiled, and what a program can tell dramlens through NVTX."""

import fcntl

import pytest

from fake_machine import CASES, library, wait_until
from figures import ARRAY, assert_replayed, assert_timed, ledger


def by_range(entry):
    return {share["path"]: share["launches"] for share in entry["nvtx"]}


def test_each_launch_has_its_ranges(machine):
    bump = machine.profile("ranges", prints="data: 31").kernel("bump")
    assert by_range(bump) == {"": 1, "train": 2, "train/vorwärts": 4, "net@send": 8, "load": 16}


@pytest.mark.threaded
def test_only_a_started_range_holds_other_threads_launches(machine):
    bump = machine.profile("ranges_and_threads", prints="data: 3").kernel("bump")
    assert by_range(bump) == {"started/pushed": 1, "started": 2}


@pytest.mark.parametrize(
    "options, launches",
    [
        ("--nvtx-include train", 2 + 4),
        ("--nvtx-include train]", 2),
        ("--nvtx-include train/vorwärts", 4),
        ("--nvtx-include net@send/ --nvtx-include load", 8 + 16),
        ("--nvtx-exclude train", 1 + 8 + 16),
        ("--nvtx-include train --nvtx-exclude vorwärts", 2),
        ("--launch-skip 3", 28),
        ("--launch-skip 3 --launch-count 5", 5),
        ("--nvtx-include load --launch-skip 6", 10),
    ],
)
def test_a_filter_picks_these_launches(machine, options, launches):
    bump = machine.profile("ranges", *options.split(), prints="data: 31").kernel("bump")
    assert_timed(bump, launches)
    assert_replayed(bump)


def test_a_range_stays_open_however_many_are_started_after_it(machine):
    assert machine.profile("open_ranges", "--nvtx-include", "serve", prints="data: 100").launches() == 100


@pytest.mark.parametrize("name, expected", [("add", {"add"}), ("regex:^(bump|fill)", {"bump", "fill"})])
def test_a_name_picks_kernels_and_no_transfers(machine, name, expected):
    profile = machine.profile("pipeline 2", "--kernel-name", name, prints="total: 23")
    assert ({entry["name"] for entry in profile.kernels()}, profile.report["transfers"]) == (expected, [])
    for entry in profile.kernels():
        assert_replayed(entry)


def test_a_launch_is_timed_after_a_long_run_of_unprofiled_ones(machine):
    assert_timed(machine.profile("bump 302", "--launch-skip", "300", prints="data: 302").kernel("bump"), 2)


@pytest.mark.parametrize("from_start, launches", [("off", 2), ("on", 1 + 2 + 4)])
def test_the_program_switches_profiling_only_if_asked_to(machine, from_start, launches):
    profile = machine.profile("start_and_stop", "--profile-from-start", from_start, prints="data: 7")
    assert_timed(profile.kernel("bump"), launches)


def test_a_delay_leaves_out_the_early_launch(machine):
    assert_timed(machine.profile("early_and_late 3 700", "--delay", "600ms", prints="data: 4").kernel("bump"), 3)


@pytest.mark.threaded
def test_after_its_duration_the_report_is_written_and_the_counters_are_free(machine):
    def while_the_program_waits():
        wait_until((machine.output / "report.html").exists)
        with open(machine.folder / "counters-0") as counters:
            fcntl.flock(counters, fcntl.LOCK_EX | fcntl.LOCK_NB)

    prints = ["data: 1", "waiting", "late: 7"]
    profile = machine.profile("pause", "--duration", "1s", prints=prints, meanwhile=while_the_program_waits)
    assert profile.report["complete"]
    assert [entry["name"] for entry in profile.kernels()] == ["bump"]
    assert_replayed(profile.kernel("bump"))


def test_buffers_have_the_names_that_the_program_gave_them(machine):
    left, unregistered, result = machine.profile("named_memory", prints="sum: 4").kernel("add")["buffers"]
    assert (left["name"], left["l2_read"]) == ("left", ARRAY)
    assert (result["name"], result["l2_write"]) == ("sum", ARRAY)
    assert "case_named_memory" in unregistered["name"]


def test_a_ledger_starts_from_the_declared_bytes(machine):
    bump = machine.profile("declared", prints="data: 1").kernel("bump")
    assert ledger(bump, "read") == {"expected": ARRAY / 2, "beyond-expected": ARRAY / 2, "remainder": 0}
    assert ledger(bump, "write")["expected"] == ARRAY and "beyond-expected" not in ledger(bump, "write")


def test_a_range_filter_without_nvtxs_variable_says_so(machine):
    variables = {"CUDA_INJECTION64_PATH": library(), "DRAMLENS_NVTX_INCLUDE": "train"}
    done = machine.execute([CASES, "ranges"], variables=variables)
    assert (done.returncode, done.stdout) == (0, "data: 31\n")
    assert done.stderr.count("dramlens: NVTX ranges cannot be seen") == 1


@pytest.mark.parametrize("option, seen", [("--kernel-name", "kernels: bump."), ("--nvtx-include", "in: (no range).")])
def test_a_filter_that_matches_nothing_says_what_it_saw(machine, option, seen):
    profile = machine.profile("bump", option, "absent", prints="data: 1", notices={"nothing-matched"})
    assert profile.notices()["nothing-matched"].endswith(seen)
