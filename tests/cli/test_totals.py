"""Reads and writes together, also where nothing else was counted. The profiles are synthetic."""

import csv
import json

import pytest

MB = 1_000_000
SPLIT = {"name": "copy", "loaded": 8 * MB, "stored": 4 * MB}
REASON = "only reads and writes together were counted"


def unsplit(state="cold", **changes):
    """Ten launches of 100 us, and of 9 MB each."""
    return {"name": "sum", "loaded": 6 * MB, "stored": 3 * MB, "only_total": state} | changes


@pytest.fixture
def reported(dramlens):
    return lambda form: dramlens("report", "out", "--format", form).stdout


def test_every_kernel_has_its_total(record, reported):
    record("out", SPLIT)
    report = json.loads(reported("json"))
    (kernel,) = report["kernels"]
    assert (kernel["cold"]["dram_total"], kernel["live"]["dram_total"]) == (8 * MB, 12 * MB), "cold stores are deferred"
    assert kernel["total_dram"] == report["total_dram"] == 120 * MB


@pytest.mark.parametrize("state", ["cold", "live"])
def test_a_total_alone_is_in_every_format(record, reported, dramlens, state):
    record("out", unsplit(state), unsplit(state, name="small", loaded=0, stored=MB))
    report = json.loads(reported("json"))
    kernel = report["kernels"][0]
    assert (kernel[state]["dram_total"], kernel["total_dram"], report["total_dram"]) == (9 * MB, 90 * MB, 100 * MB)
    assert kernel["throughput"]["bytes_per_second"] == 9 * MB / 100e-6
    for figures, prefix in ((kernel[state], "dram"), (kernel, "total"), (report, "total")):
        assert figures["missing"][f"{prefix}_read"] == figures["missing"][f"{prefix}_write"] == REASON
    assert report["clients"] == kernel["clients"] == []
    assert "DRAM moved 100 MB" in report["verdict"][0] and "90%" in report["verdict"][1]

    row = next(csv.DictReader(reported("csv").splitlines()))
    assert (float(row[f"{state}_dram_total"]), float(row["total_dram"]), row["total_read"]) == (9 * MB, 90 * MB, "")
    text, summary = reported("text"), dramlens("report", "out")
    assert "a launch moved 9.00 MB" in text and REASON in text
    for output in (text, summary.stdout + summary.stderr):
        assert "90.0 MB" in output and "not counted" not in output and " 0 B" not in output


def test_one_kernel_without_a_split_leaves_the_run_without_one(record, reported):
    record("out", SPLIT, unsplit())
    report = json.loads(reported("json"))
    assert report["total_dram"] == 210 * MB and "totals_omit" not in report
    assert report["missing"]["total_read"] == REASON
    assert report["kernels"][0]["total_read"] == 80 * MB


def test_a_total_beyond_the_peak_is_withheld(record, reported):
    record("out", unsplit("live", loaded=900 * MB))
    report = json.loads(reported("json"))
    assert report["kernels"][0]["live"]["missing"]["dram_total"].startswith("withheld")
    assert "total_dram" not in report


@pytest.mark.parametrize("state", ["cold", "live"])
def test_diff_compares_totals(record, dramlens, state):
    record("old", unsplit(state))
    record("new", unsplit(state, loaded=2 * MB))
    compared = json.loads(dramlens("diff", "old", "new", "--format", "json").stdout)
    (kernel,) = compared["kernels"]
    assert (kernel["status"], kernel["traffic"], kernel["dram_total"]["delta"]) == ("changed", state, -4 * MB)
    assert compared["total"]["dram_total"]["delta"] == -40 * MB
    text = dramlens("diff", "old", "new").stdout
    assert "-4.00 MB" in text and "-40.0 MB" in text and "not compared" not in text


def test_diff_leaves_deferred_writes_out_unless_both_runs_know_them(record, dramlens):
    record("old", unsplit(name="copy", loaded=8 * MB, stored=0))
    record("new", SPLIT)
    record("newer", SPLIT | {"stored": MB})

    def total(old, new):
        return json.loads(dramlens("diff", old, new, "--format", "json").stdout)["kernels"][0]["dram_total"]

    assert (total("old", "new")["old"], total("old", "new")["new"]) == (8 * MB, 8 * MB)
    assert (total("new", "newer")["old"], total("new", "newer")["new"]) == (12 * MB, 9 * MB)


@pytest.mark.parametrize("state", ["cold", "live"])
def test_a_written_budget_limits_the_total(record, dramlens, state):
    record("out", unsplit(state))
    record("grown", unsplit(state, loaded=7 * MB))
    dramlens("check", "out", "--write-budget", "budget.toml")
    dramlens("check", "out", "--budget", "budget.toml")
    limits = json.loads(dramlens("check", "grown", "--budget", "budget.toml", "--format", "json", status=1).stdout)
    (over,) = [limit for limit in limits["limits"] if limit["status"] == "over"]
    assert (over["figure"], over["measured"]) == ("total", 10 * MB)
    assert over["limit"] == pytest.approx(9.45 * MB, rel=0.002)


def test_limits_that_a_total_cannot_answer_are_unchecked(record, dramlens, tmp_path):
    record("out", unsplit())
    record("recorded", SPLIT | {"name": "sum"})
    budget = tmp_path / "budget.toml"
    budget.write_text('[[kernel]]\nname = "sum"\nmax_read = "1 GB"\n')
    assert "max_total" in dramlens("check", "out", "--budget", budget, status=2).stdout
    budget.write_text('[[kernel]]\nname = "sum"\nmax_total_increase = "5%"\n')
    assert "deferred" in dramlens("check", "recorded", "--budget", budget, "--baseline", "out", status=2).stdout
    budget.write_text('[run]\nmax_total = "80 MB"\n')
    dramlens("check", "out", "--budget", budget, status=1)
