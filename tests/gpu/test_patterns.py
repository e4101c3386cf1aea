"""The ledgers and findings of samples/patterns, against arithmetic and against ncu."""

import csv
import statistics

import pytest

from arithmetic import CODE, PATTERNS
from checks import KIB, assert_clean_run, assert_near, cold_written, findings, ledger, near, same_case
from jobs import SAMPLES, Job, cases

ALL = cases("patterns", "all", program=SAMPLES / "patterns", timeout=90)
EXPLAINED = ALL.under("explain")
NCU_OPTIONS = ("--kernel-id", ":::1", "--csv", "--print-units", "base", "--metrics")
# A run of ncu gives a single reading of each kernel, outliers included.
NCU_RUNS = [ALL.under_ncu(*NCU_OPTIONS, "dram__bytes_read.sum", label=f"ncu-{index}") for index in range(3)]

LIMITED = ("reread_large", "transpose_naive", "transpose_tiled", "matmul_naive", "matmul_tiled")
THROUGHPUTS = {
    limit: f"{unit}__throughput.avg.pct_of_peak_sustained_elapsed"
    for limit, unit in (("dram", "dram"), ("l2", "lts"), ("l1", "l1tex"))
}
NCU_LIMITS = cases("limited", *LIMITED, program=SAMPLES / "patterns").under_ncu(
    *NCU_OPTIONS, ",".join(THROUGHPUTS.values())
)

each_pattern = pytest.mark.parametrize("name", PATTERNS)


def explained(run, name):
    profiled, sizes = same_case(run, EXPLAINED, name)
    return profiled.kernel(name), sizes


def metric_by_ncu(ncu, name, metric):
    rows = csv.DictReader(line for line in ncu.stdout.splitlines() if line.startswith('"'))
    values = {(row["Kernel Name"].split("(")[0], row["Metric Name"]): row["Metric Value"] for row in rows}
    assert (name, metric) in values, ncu.describe()
    return float(values[name, metric].replace(",", ""))


def bounds(figure):
    return figure if isinstance(figure, tuple) else (figure, figure)


def wrong_lines(lines, expected, total):
    """The causes that are not within 2% or 2 KiB of arithmetic, and the remainder if over 1% or 2 KiB of `total`."""
    lines = dict(lines)
    closes = near("remainder", lines.pop("remainder", 0), 0, at_least=max(0.01 * total, 2 * KIB))
    wrong = [] if closes else ["remainder"]
    for causes, figure in expected.items():
        causes = causes if isinstance(causes, tuple) else (causes,)
        if not near(" + ".join(causes), sum(lines.pop(cause, 0) for cause in causes), figure, 0.02, 2 * KIB):
            wrong += causes
    return wrong + [cause for cause, size in lines.items() if size and not near(cause, size, 0, at_least=2 * KIB)]


def test_results_are_unchanged(run):
    assert_clean_run(run, EXPLAINED)


@each_pattern
def test_read_ledger(run, name):
    entry, sizes = explained(run, name)
    expected, lines, total = PATTERNS[name](**sizes), ledger(entry, "read"), entry["cold"]["dram_read"]
    low, high = bounds(expected.dram_read)
    wrong = wrong_lines(lines, {"instructions-and-constants": (0, CODE)} | expected.read, total)
    assert_near("DRAM read", total, (low, high + CODE), 0.02, 2 * KIB)
    assert wrong == []
    assert sum(lines.values()) == pytest.approx(total, abs=len(lines))


@each_pattern
def test_write_ledger(run, name):
    entry, sizes = explained(run, name)
    expected, lines, total = PATTERNS[name](**sizes), ledger(entry, "write"), cold_written(entry)
    wrong = wrong_lines(lines, {"deferred": (-bounds(expected.stored)[1], 0)} | expected.write, total or 0)
    assert_near("written and deferred", total, expected.stored, 0.02, 2 * KIB)
    assert wrong == []
    assert sum(lines.values()) == pytest.approx(entry["cold"]["dram_write"], abs=len(lines))


@each_pattern
def test_cold_reads_agree_with_ncu(run, name):
    entry, _ = explained(run, name)
    by_ncu = statistics.median(metric_by_ncu(run(job), name, "dram__bytes_read.sum") for job in NCU_RUNS)
    assert_near("cold read against ncu's", entry["cold"].get("dram_read"), by_ncu, 0.01, 4 * KIB)


@pytest.mark.parametrize(
    "finding, trigger, twin",
    [
        ("uncoalesced", "stride_8", "stream"),
        ("uncoalesced", "transpose_naive", "transpose_tiled"),
        ("fetch-granularity", "half_records", "packed_records"),
        ("ecc-fill", "partial_writes", "full_writes"),
        ("l2-capacity", "reread_large", "reread_chunked"),
        ("local-memory", "local_array", "register_array"),
        ("atomics", "scatter_add", "stream"),
        ("atomics", "histogram_global", "histogram_shared"),
        ("host-or-peer", "zero_copy", "stream"),
        ("no-traffic", "unused_sum", "reduction"),
        ("compression", "compressible", "stream"),
    ],
)
def test_a_finding_is_given_for_its_sample_and_not_for_the_twin(run, finding, trigger, twin):
    found = findings(explained(run, trigger)[0])
    assert finding in found, f"{trigger} has {list(found)}"
    print(found[finding]["text"])
    assert any(character.isdigit() for character in found[finding]["text"])
    assert found[finding]["next_step"]
    assert finding not in findings(explained(run, twin)[0])


@pytest.mark.parametrize(
    "name, actionable", [("table_evicted", True), ("table_no_set_aside", True), ("table_persisting", False)]
)
def test_persistence_is_advised_until_it_works(run, name, actionable):
    found = findings(explained(run, name)[0])
    assert "l2-persistence" in found, f"{name} has {list(found)}"
    print(found["l2-persistence"]["text"])
    assert found["l2-persistence"]["actionable"] == actionable


@pytest.mark.parametrize("name", ["stream", "packed_records", "full_writes", "transpose_tiled", "reread_small"])
def test_a_coalesced_kernel_is_not_told_to_change(run, name):
    assert [finding["text"] for finding in explained(run, name)[0]["findings"] if finding["actionable"]] == []


@pytest.mark.parametrize("name", LIMITED)
def test_a_kernels_limit_is_the_unit_that_ncu_finds_busy(run, name):
    percents = {unit: metric_by_ncu(run(NCU_LIMITS), name, metric) for unit, metric in THROUGHPUTS.items()}
    print(percents)
    # Every byte from DRAM passes through L2, so a stream at DRAM's peak keeps both busy.
    busiest = "dram" if percents["dram"] >= 70 else max(percents, key=percents.get)
    assert explained(run, name)[0]["bottleneck"]["id"] == (busiest if percents[busiest] >= 70 else "latency")


def test_flops_of_a_matrix_product(run):
    entry, sizes = explained(run, "matmul_tiled")
    assert_near("FLOPs", entry["throughput"].get("flops"), 2 * sizes["n"] ** 3, 0.01)


def test_another_process_is_named_as_background_traffic(run):
    neighbour = Job("neighbour", (SAMPLES / "neighbour", "30"))
    profiled = run(cases("stream", program=SAMPLES / "patterns").under("explain", label="busy", beside=neighbour))
    assert profiled.notes["beside"] == "neighbour: copying\n"
    assert profiled.status == 0, profiled.describe()
    assert "background-traffic" in findings(profiled.report)
    print(findings(profiled.report)["background-traffic"]["text"])
    assert "background-traffic" not in findings(run(EXPLAINED).report)
