"""report, diff and check on the recordings of a real GPU. Expected bytes follow from the samples' source."""

import csv
import json
from pathlib import Path

import pytest

RECORDINGS = Path(__file__).resolve().parents[1] / "recordings"
NAMES = ["vec_add", "patterns", "train", "halo", "sample"]
MIB = 1 << 20


@pytest.fixture
def compared(dramlens):
    def compare(old, new, *options):
        return json.loads(dramlens("diff", RECORDINGS / old, RECORDINGS / new, "--format", "json", *options).stdout)

    return compare


@pytest.mark.parametrize("name", NAMES)
def test_the_formats_agree(dramlens, name):
    def output(form):
        return dramlens("report", RECORDINGS / name, "--format", form).stdout

    report = json.loads(output("json"))
    entries = report["kernels"] + report["transfers"]
    rows = csv.DictReader(output("csv").splitlines())
    assert [(row["name"], int(row["launches"])) for row in rows] == [(e["name"], e["launches"]) for e in entries]
    assert output("text").count("\n== ") == len(report["kernels"])
    events = json.loads(output("trace"))["traceEvents"]
    assert {event["name"] for event in events if event["ph"] == "X"} == {k["short_name"] for k in report["kernels"]}
    assert any(event["ph"] == "C" for event in events)


@pytest.mark.parametrize("name", NAMES)
def test_a_run_meets_the_budget_written_from_it(dramlens, name):
    dramlens("check", RECORDINGS / name, "--write-budget", "budget.toml")
    assert " 0 over, 0 unchecked." in dramlens("check", RECORDINGS / name, "--budget", "budget.toml").stdout


@pytest.mark.parametrize("limit, status", [("8.1 KiB", 0), ("4 KiB", 1)])
def test_vec_add_reads_two_arrays_of_4_kib(dramlens, tmp_path, limit, status):
    (tmp_path / "budget.toml").write_text(f'[[kernel]]\nname = "vec_add"\nmax_read = "{limit}"\n')
    dramlens("check", RECORDINGS / "vec_add", "--budget", "budget.toml", status=status)


def test_the_gap_of_a_ledger_is_that_of_its_raw_counters_and_is_in_the_text(dramlens):
    def output(form):
        return dramlens("report", RECORDINGS / "train", "-k", "regex:^nvjet", "--format", form).stdout

    kernels = json.loads(output("json"))["kernels"]
    for kernel in kernels:
        cold = {counter["name"]: 32 * counter["value"] for counter in kernel["counters"] if counter["role"] == "cold"}
        lookups = cold["lts__t_sectors_srcunit_tex_aperture_device_op_read_lookup_miss.sum"]
        lookups -= cold["lts__t_sectors_srcunit_ltcfabric_op_read_lookup_hit.sum"]
        # The report takes the middle reading, where `counters` has the mean.
        spreads = [c["spread"]["high"] - c["spread"]["low"] for c in kernel["counters"] if "_lookup_" in c["name"]]
        gap = lookups - cold["lts__d_sectors_fill_device.sum"]
        assert kernel["ledger"]["miss_counts"]["gap"] == pytest.approx(gap, abs=32 * max(spreads) + 0.01 * lookups)
    assert " ".join(output("text").split()).count("a gap of") == len(kernels) > 0


def test_a_budget_counts_writes_that_are_still_in_l2(dramlens, tmp_path):
    (tmp_path / "budget.toml").write_text('[[kernel]]\nname = "stream"\nmax_write = "8 MiB"\n')
    dramlens("check", RECORDINGS / "patterns", "--budget", "budget.toml", status=1)


def test_a_run_budget_does_not_pass_when_a_transfer_was_never_counted(dramlens, tmp_path):
    (tmp_path / "budget.toml").write_text('[run]\nmax_write = "1 TB"\n')
    checked = dramlens("check", RECORDINGS / "patterns", "--budget", "budget.toml", status=2)
    assert "never counted" in checked.stdout


def test_diff_blames_a_stride_on_uncoalesced_access(compared):
    entries = compared("patterns", "patterns", "--pair", "stride_2=stream")["kernels"]
    (pair,) = [entry for entry in entries if entry.get("matched_by") == "user"]
    assert pair["dram_read"]["causes"][0] == {"cause": "uncoalesced", "bytes": pytest.approx(-16 * MIB, rel=0.01)}
    assert not pair["dram_write"]["significant"]


def test_two_ranks_that_do_the_same_work_do_not_differ_in_bytes(compared):
    entries = compared(*sorted((RECORDINGS / "halo").rglob("*.dramlens"))[:2])["kernels"]
    (diffuse,) = [entry for entry in entries if entry["old"]["label"] == "diffuse"]
    assert [diffuse[figure]["significant"] for figure in ("dram_read", "dram_write")] == [False, False]


def test_every_kernel_of_a_training_run_is_found_in_another_mode(compared):
    assert {entry.get("matched_by") for entry in compared("train", "sample")["kernels"]} == {"exact"}


@pytest.mark.parametrize(
    "name, kernel, headline",
    [
        ("vec_add", "vec_add", "No studied kernel wastes"),
        # One of every 8 floats is used, so 28 of its 32 MiB are not.
        ("patterns", "stride_8", "Look first at `stride_8`, where 29.4 MB is at stake."),
        ("sample", "regex:.", "DRAM read "),
    ],
)
def test_the_verdict_leads_with_what_matters(dramlens, name, kernel, headline):
    report = json.loads(dramlens("report", RECORDINGS / name, "-k", kernel, "--format", "json").stdout)
    assert report["verdict"][0].startswith(headline)


def test_a_graphs_nodes_follow_it_in_the_text_table(dramlens, source_dir):
    text = dramlens("report", source_dir / "tests/recordings/graphs", "--format", "text").stdout
    report = json.loads(dramlens("report", source_dir / "tests/recordings/graphs", "--format", "json").stdout)
    table = text.split("Kernels: totals over the run")[1].split("\n\n")[0]
    graph, shown = None, set()
    for name in (line.split("  ")[1] for line in table.splitlines()[2:]):
        if name.startswith("> "):
            shown.add((graph, name.split()[1]))
        else:
            graph = name
    assert shown == {(node["graph"], node["short_name"]) for node in report["kernels"] if node["graph"]}
