"""Launch counts, shapes, buffers, copies and annotations, in each mode that gives them."""

from checks import (
    KIB,
    assert_clean_run,
    assert_cold,
    assert_near,
    assert_same_result,
    assert_timed,
    cold_written,
    for_jobs,
    ledger,
    same_case,
)
from jobs import cases

ACCOUNTING = cases(
    "accounting", "count_up", "long_stream", "two_sizes", "struct_in_pool", "sparse_lookup", "beside_copy"
)
EVERY_MODE = EXPLAIN, LIVE, COLD, SAMPLE = ACCOUNTING.in_every_mode()
ANNOTATED = cases("annotated", "declared", "named_buffer").under("explain")


@for_jobs(EVERY_MODE)
def test_results_are_unchanged(run, job):
    assert_clean_run(run, job)


@for_jobs(EVERY_MODE)
def test_1000_increments_give_exactly_1000(run, job):
    profiled = run(job)
    assert profiled.fields("count_up") == {"launches": 1000, "lowest": 1000, "highest": 1000}
    assert_timed(profiled, "count_up", 1000)


def test_live_counts_every_launch(run):
    assert run(LIVE).kernel("count_up")["counted_launches"] == 1000


def test_studying_in_place_gives_a_full_ledger_without_replay(run):
    profiled = assert_same_result(run, cases("count_up").under("explain", "--study-method", "in-place"))
    entry = profiled.kernel("count_up")
    assert entry["study"]["method"] == "in-place"
    assert_cold(entry, 16 * KIB)
    assert_near("requested", ledger(entry, "read").get("requested"), 16 * KIB, 0.02)


@for_jobs(EVERY_MODE)
def test_a_stream_far_larger_than_l2(run, job):
    profiled, sizes = same_case(run, job, "long_stream")
    figures = profiled.kernel("long_stream")["live" if job.mode in ("live", "sample") else "cold"]
    assert_near("read", figures.get("dram_read"), sizes["bytes"], 0.05 if job.mode == "sample" else 0.01)
    assert_near("written", figures.get("dram_write"), sizes["bytes"], 0.05)


def test_sampling_gives_traffic_over_time(run):
    profiled, sizes = same_case(run, SAMPLE, "long_stream")
    timeline = profiled.report["timeline"]
    at_least = sizes["launches"] * sizes["bytes"]
    assert_near("read over the run", sum(point["dram_read"] for point in timeline), (at_least, 1.2 * at_least), 0.05)
    assert sum(point.get("pcie_read", 0) + point.get("pcie_write", 0) for point in timeline) > 0


@for_jobs([EXPLAIN, COLD])
def test_two_sizes_with_one_grid_are_shown_as_two(run, job):
    profiled, sizes = same_case(run, job, "two_sizes")
    entries = sorted(profiled.kernels("two_sizes"), key=lambda entry: entry["total_ns"])
    assert [entry["launches"] for entry in entries] == [sizes["launches"]] * 2
    assert entries[0]["variant"] != entries[1]["variant"]
    assert_cold(entries[0], sizes["small_bytes"])
    assert_cold(entries[1], sizes["large_bytes"])


def test_buffers_inside_a_struct_and_a_pool(run):
    profiled, sizes = same_case(run, EXPLAIN, "struct_in_pool")
    buffers = [buffer for buffer in profiled.kernel("struct_in_pool")["buffers"] if buffer.get("argument") == 0]
    traffic = sorted((buffer["l2_read"], buffer["l2_write"]) for buffer in buffers)
    assert traffic == [(0, sizes["written_bytes"]), (sizes["read_bytes"], 0)]


def test_sparse_reads_are_found_all_over_a_large_buffer(run):
    profiled, sizes = same_case(run, EXPLAIN, "sparse_lookup")
    (table,) = [buffer for buffer in profiled.kernel("sparse_lookup")["buffers"] if buffer.get("argument") == 0]
    assert table["l2_read"] == 32 * sizes["lookups"]


@for_jobs([EXPLAIN, LIVE])
def test_a_copy_has_its_own_row_and_is_not_charged_to_a_kernel(run, job):
    profiled, sizes = same_case(run, job, "beside_copy")
    live = profiled.kernel("beside_copy")["live"]
    if "overlap" in profiled.notices() and (live.get("caveat") or "dram_read" not in live):
        print("the overlap is named")
    else:
        assert_near("the kernel's live read", live.get("dram_read"), (0, sizes["bytes"]), 0.1)
    copies = [row for row in profiled.report["transfers"] if row["kind"] == "copy-to-host"]
    assert any(row["launches"] >= sizes["launches"] for row in copies)
    assert any(row["kind"] == "memset" for row in profiled.report["transfers"])
    assert "copy-engine" in [client["client"] for client in profiled.report["clients"]]


def test_declared_bytes_start_the_ledger(run):
    profiled, sizes = same_case(run, ANNOTATED, "declared")
    entry = profiled.kernel("declared")
    for side, declared in (("read", sizes["bytes"] / 2), ("write", sizes["bytes"])):
        first = entry["ledger"][side][0]
        assert (first["cause"], first["bytes"]) == ("expected", declared)
    assert_near("the read ledger's sum", sum(ledger(entry, "read").values()), sizes["bytes"], 0.02)
    assert_near("written and deferred", cold_written(entry), sizes["bytes"], 0.02)


def test_a_buffer_has_its_nvtx_name(run):
    profiled, _ = same_case(run, ANNOTATED, "named_buffer")
    entry = profiled.kernel("named_buffer")
    assert [buffer["name"] for buffer in entry["buffers"] if buffer.get("argument") == 0] == ["weights"]
    assert "expected" not in ledger(entry, "read"), "a declaration is for one launch"
