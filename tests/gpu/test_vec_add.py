"""Where the bytes of c = a + b went."""

import re

from checks import MIB, assert_near, assert_same_result, cold_written, findings, for_jobs, near
from jobs import SAMPLES, cases, vec_add

SMALL = [vec_add(1024).under("explain", label=f"explain-{attempt}") for attempt in range(20)]
LARGE = [vec_add(n).under("explain") for n in (MIB, 64 * MIB)]


def sm_reads(entry):
    return next((client.get("dram_read") for client in entry["clients"] if client["client"] == "sm"), None)


def small_case_is_right(run, job):
    entry = assert_same_result(run, job).kernel("vec_add")
    written = near("written and deferred", cold_written(entry), 4 * 1024, at_least=1024)
    return near("read by the SMs", sm_reads(entry), 8 * 1024, at_least=512) and written


def test_1024_elements_in_19_of_20_runs(run):
    assert sum(small_case_is_right(run, job) for job in SMALL) >= 19


def test_the_text_says_where_the_bytes_were_and_why_the_figure_varies(run):
    profiled = run(SMALL[0])
    text = " ".join(profiled.render("text").split())
    assert "deferred-writeback" in findings(profiled.kernel("vec_add"))
    assert re.search(r"still (\w+ )?in (the )?L2", text), text
    assert re.search(r"run to run|between runs", text), text


@for_jobs(LARGE)
def test_large_sizes_within_half_a_percent(run, job):
    profiled = assert_same_result(run, job)
    n, entry = profiled.fields("vec_add")["n"], profiled.kernel("vec_add")
    assert_near("written and deferred", cold_written(entry), 4 * n, 0.005)
    assert_near("read by the SMs", sm_reads(entry), 8 * n, 0.005)


@for_jobs(LARGE)
def test_the_three_buffers_are_exact(run, job):
    profiled = run(job)
    size = 4 * profiled.fields("vec_add")["n"]
    buffers = {buffer.get("argument"): buffer for buffer in profiled.kernel("vec_add")["buffers"]}
    for argument, (read, written) in enumerate([(size, 0), (size, 0), (0, size)]):
        buffer = buffers[argument]
        assert_near(f"argument {argument} L2 read", buffer.get("l2_read"), read)
        assert_near(f"argument {argument} L2 write", buffer.get("l2_write"), written)
        assert_near(f"argument {argument} DRAM read", buffer.get("dram_read"), read, 0.01, 4096)
        assert buffer["name"]


def test_call_site_flops_and_bandwidth(run):
    entry = run(LARGE[1]).kernel("vec_add")
    assert "main" in entry["call_site"] or "vec_add" in entry["call_site"]
    assert_near("FLOPs", entry["throughput"].get("flops"), 64 * MIB, 0.01)
    assert_near("percent of peak bandwidth", 100 * entry["throughput"]["peak_fraction"], (50, 100))


def test_a_memset_before_the_kernel_shows_as_inherited_dirty_lines(run):
    profiled = assert_same_result(run, cases("after_memset", program=SAMPLES / "patterns").under("live"))
    entry = profiled.kernel("after_memset")
    stored = 4 * profiled.fields("after_memset")["n"]
    print(f"wrote {entry['live']['dram_write']:,.0f} and stored {stored:,}")
    assert entry["live"]["dram_write"] > stored
    assert "inherited-dirty" in findings(entry)


def test_repeated_launches_find_their_inputs_in_l2(run):
    entry = assert_same_result(run, vec_add(MIB, 200).under("explain")).kernel("vec_add")
    assert entry["launches"] == 200
    assert_near("live read", entry["live"].get("dram_read"), (0, 4 * MIB))
    assert "warm-l2" in findings(entry)


def test_one_element_is_too_small_to_measure(run):
    assert "too-small-to-measure" in findings(run(vec_add(1).under("explain")).kernel("vec_add"))


@for_jobs([vec_add(MIB).injected_by(variable) for variable in ("CUDA_INJECTION64_PATH", "LD_PRELOAD")])
def test_a_variable_alone_gives_a_report(run, job):
    profiled = assert_same_result(run, job)
    assert (profiled.profile / "report.html").stat().st_size > 0
    assert_near("written and deferred", cold_written(profiled.kernel("vec_add")), 4 * MIB, 0.005)


def test_extra_metrics_by_cupti_and_nvprof_names(run):
    job = vec_add(MIB).under("explain", "--metrics", "sm__ctas_launched.sum,flop_count_sp", label="metrics")
    profiled = assert_same_result(run, job)
    entry = profiled.kernel("vec_add")
    counters = {counter["name"]: counter["value"] for counter in entry["counters"] if counter["role"] == "cold"}
    assert profiled.notices() == []
    assert_near("blocks", counters.get("sm__ctas_launched.sum"), MIB / 256, 0.001)
    assert_near("additions", counters.get("flop_count_sp"), MIB, 0.001)
