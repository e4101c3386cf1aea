"""A study changes no result, whatever kind of memory the kernel writes and however little is left."""

import pytest

from checks import (
    MIB,
    assert_chose_replay,
    assert_clean_run,
    assert_full_ledger,
    assert_measured,
    assert_near,
    assert_replayed,
    assert_same_result,
    assert_study,
    assert_timed,
    for_jobs,
    measured_in_every_mode,
    same_case,
)
from jobs import PROGRAMS, cases

REPLAYED = ["plain", "pitched", "pooled", "virtual_mapping", "device_variable", "indirect", "beside_printing"]
# Why each is studied in place. The heap and peer access are last, because they end replay for the rest of the process.
IN_PLACE = {
    "printing": "it can call printf",
    "managed": "the program has managed memory",
    "mapped_host": "an argument points to host memory",
    "pageable": "kernels use pageable host memory",
    "surface": "the program has a surface",
    "device_heap": "the program uses the device heap",
    "peer": "an argument points to the memory of another context or a peer GPU",
}
LINKED_IN_PLACE = {"dynamic_parallelism": "it launches kernels"}
MEMORY = measured_in_every_mode(cases("memory", *REPLAYED, *IN_PLACE))
LINKED = cases("linked", "managed_variable", *LINKED_IN_PLACE, program=PROGRAMS / "linked_cases").in_every_mode()
CROWDED = cases("crowded", "crowded", "late_allocation").in_every_mode()
PERSISTING = cases("persisting").in_every_mode()


@for_jobs(MEMORY + LINKED + CROWDED + PERSISTING)
def test_results_are_unchanged(run, job):
    assert_clean_run(run, job)


@pytest.mark.parametrize("case", REPLAYED)
@for_jobs(MEMORY)
def test_memory_that_is_replayed(run, job, case):
    profiled, sizes = same_case(run, job, case)
    assert_timed(profiled, case, sizes["launches"])
    assert_measured(profiled.kernel(case), job, sizes["bytes"])


@pytest.mark.parametrize(
    "job, case, reason",
    [
        pytest.param(job, case, reason, id=f"{job.name}-{case}")
        for jobs, reasons in ((MEMORY, IN_PLACE), (LINKED, LINKED_IN_PLACE))
        for job in jobs
        for case, reason in reasons.items()
    ],
)
def test_kernels_that_are_studied_in_place(run, job, case, reason):
    profiled, sizes = same_case(run, job, case)
    assert_timed(profiled, case, sizes["launches"])
    if job.mode == "explain":
        assert_study(profiled.kernel(case), "in-place", reason)


@for_jobs(LINKED)
def test_a_kernel_that_launches_kernels_names_them(run, job):
    profiled, _ = same_case(run, job, "dynamic_parallelism")
    assert profiled.kernel("dynamic_parallelism")["unseen_kernels"] == ["child_kernel"]


@for_jobs(LINKED)
def test_a_managed_variable_is_replayed_in_a_program_with_one_thread(run, job):
    profiled, sizes = same_case(run, job, "managed_variable")
    assert_timed(profiled, "managed_variable", sizes["launches"])
    if job.mode == "explain":
        assert_chose_replay(profiled.kernel("managed_variable"))


@for_jobs(MEMORY)
def test_a_kernel_prints_each_line_once(run, job):
    profiled, sizes = same_case(run, job, "printing")
    lines = [line for line in profiled.stdout.splitlines() if line.startswith("the kernel says")]
    assert len(lines) == len(set(lines)) == sizes["launches"]


@for_jobs(CROWDED)
def test_a_crowded_card_costs_little_time_and_host_memory(run, job):
    profiled, sizes = same_case(run, job, "crowded")
    assert_timed(profiled, "crowded", sizes["launches"])
    assert_near("milliseconds", 1000 * profiled.seconds, (0, 15000))
    assert_near("more host memory", profiled.peak_bytes - run(job.baseline).peak_bytes, (0, 1024 * MIB))
    if job.mode == "explain":
        assert_replayed(profiled.kernel("beside_crowd"), sizes["bytes"])
        assert_study(profiled.kernel("crowded"), "in-place", "does not fit on the device")
        assert_full_ledger(profiled.kernel("crowded"), sizes["bytes"])


@pytest.mark.parametrize("kernel", ["before_scraps", "after_scraps", "half_pointer"])
def test_a_word_that_is_no_pointer_costs_no_copy(run, kernel):
    profiled = assert_same_result(run, cases("false_pointers").under("explain"))
    assert_replayed(profiled.kernel(kernel), profiled.fields("false_pointers")["bytes"])


@for_jobs(CROWDED)
def test_the_program_can_still_allocate_what_was_free(run, job):
    profiled, sizes = same_case(run, job, "late_allocation")
    assert_timed(profiled, "late_allocation", sizes["launches"])


@for_jobs(PERSISTING)
def test_a_persisting_window_is_kept_and_studied_cold(run, job):
    profiled, sizes = same_case(run, job, "persisting")
    table, entry = sizes["table_bytes"], profiled.kernel("read_table")
    assert sizes["limit"] >= sizes["window_bytes"] == table and sizes["window_persists"]
    if job.mode in ("explain", "cold"):
        assert_near("cold read", entry["cold"].get("dram_read"), table, 0.02)
    if job.mode in ("explain", "live"):
        assert_near("live read, with the window's benefit", entry["live"].get("dram_read"), (0, table / 2), 0, 4096)


@for_jobs(cases("ipc_exporter").in_every_mode())
def test_memory_shared_between_processes(run, job):
    profiled = assert_same_result(run, job)
    for kernel in ("ipc_exporter", "ipc_importer"):
        assert_timed(profiled, kernel, profiled.fields(kernel)["launches"])
        if job.mode == "explain":
            assert_study(profiled.kernel(kernel), "in-place", "shares memory with another process through IPC")
