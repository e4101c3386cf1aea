"""Every recording's report keeps the physical bounds, and the check of them notices each kind of fault."""

import json
import re
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parents[1]
sys.path.append(str(TESTS / "gpu"))

from bounds import broken_bounds  # noqa: E402

RECORDINGS = sorted(folder.name for folder in (TESTS / "recordings").iterdir() if folder.is_dir())


@pytest.fixture
def report_on(dramlens):
    return lambda run, *options: json.loads(dramlens("report", run, "--format", "json", *options).stdout)


@pytest.mark.parametrize("options", [(), ("-k", "regex:e")], ids=["whole", "filtered"])
@pytest.mark.parametrize("name", RECORDINGS)
def test_a_recording_keeps_the_bounds(report_on, name, options):
    assert broken_bounds(report_on(TESTS / "recordings" / name, *options)) == []


@pytest.mark.parametrize("file", ["ncu-raw.csv", "ncu-details.csv", "synthetic-nvprof-p100-large.csv"])
def test_an_import_keeps_the_bounds(dramlens, report_on, imports, file):
    dramlens("import", imports / file, "-o", "out", "-q")
    assert broken_bounds(report_on("out")) == []


def test_bytes_beyond_the_peak_are_withheld_and_the_rest_keeps_the_bounds(record, report_on):
    # The synthetic GPU moves 256 MB in a launch's 100 us.
    report = report_on(record("out", {"name": "possible", "loaded": 250e6}, {"name": "impossible", "loaded": 300e6}))
    kernels = {kernel["name"]: kernel for kernel in report["kernels"]}
    assert kernels["possible"]["total_read"] == report["total_read"] == 10 * 250e6
    assert "300 MB read in 100 us is beyond this GPU's peak" in kernels["impossible"]["missing"]["total_read"]
    assert "withheld" in report["totals_omit"]
    assert broken_bounds(report) == []


def test_the_verdict_owns_to_what_a_short_runs_flushes_add(report_on):
    # The sampled run of the same three steps flushed nothing.
    studied, sampled = (report_on(TESTS / "recordings" / name) for name in ("train", "sample"))
    (gigabytes,) = re.findall(r"Up to ([\d.]+) GB of the total may stay in L2", " ".join(studied["verdict"]))
    assert studied["total_dram"] - 1e9 * float(gigabytes) < sampled["total_dram"] < 0.9 * studied["total_dram"]
    assert "may stay in L2" not in " ".join(sampled["verdict"])


def timed(report):
    return next(entry for entry in report["kernels"] if entry["total_ns"] > 0)


def node(report):
    return next(entry for entry in report["kernels"] if entry["graph"] and entry["buffers"])


@pytest.mark.parametrize(
    "figures, name, complaint",
    [
        (lambda report: timed(report)["live"], "dram_read", "dram_read at the peak"),
        (timed, "total_write", "total_write at the peak"),
        (lambda report: report["kernels"][0]["cold"], "dram_write_deferred", "deferred writes"),
        (lambda report: report["kernels"][0]["ledger"]["read"][0], "bytes", "ledger of reads"),
        (lambda report: report["kernels"][0]["clients"][0], "dram_read", "graph 10: clients' reads"),
        (lambda report: node(report)["buffers"][0], "l2_read", "buffers' l2_read"),
        (node, "total_read", "reads of the nodes of"),
        (lambda report: report["transfers"][0], "total_write_by_others", "entries' writes"),
        (lambda report: report["clients"][0], "dram_write", "the run: clients' writes"),
        (lambda report: report["timeline"][0], "dram_read", "timeline's reads"),
    ],
)
def test_a_figure_that_cannot_be_true_is_noticed(report_on, figures, name, complaint):
    report = report_on(TESTS / "recordings" / "graphs")
    figures(report)[name] = 1e12
    assert complaint in "\n".join(broken_bounds(report))
