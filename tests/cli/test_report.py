"""dramlens report, on synthetic profiles."""

import csv
import io
import json
import os
import pty

import pytest

MB = 1_000_000
COPY = {"name": "_Z4copyPfS_", "loaded": 8 * MB, "stored": 8 * MB}
GATHER = {"name": "_Z6gatherPfS_", "loaded": 4 * MB, "stride": 8, "stored": 4 * MB}
HOSTILE = '=cmd|</script>,"\x1b[2J\ufffd'


@pytest.fixture
def report(dramlens):
    return lambda *arguments: json.loads(dramlens("report", *arguments, "--format", "json").stdout)


def names(report):
    return [kernel["name"].split("(")[0] for kernel in report["kernels"]]


def test_json_has_the_figures_of_the_plan(record, report):
    record("out", COPY, GATHER)
    gather, copy = report("out")["kernels"]
    assert (gather["name"], gather["launches"]) == ("gather(float*, float*)", 10)
    assert (gather["cold"]["dram_read"], gather["cold"]["dram_write_deferred"]) == (32 * MB, 4 * MB)
    assert {line["cause"]: line["bytes"] for line in gather["ledger"]["read"]}["uncoalesced"] == 28 * MB
    assert (copy["live"]["dram_read"], copy["live"]["dram_write"]) == (8 * MB, 8 * MB)


def test_the_default_is_a_page_in_the_folder_and_a_summary(record, dramlens, tmp_path):
    record("out", GATHER)
    result = dramlens("report", "out")
    assert result.stdout == "" and "gather" in result.stderr and "Report: out/report.html" in result.stderr
    assert (tmp_path / "out" / "report.html").read_text() == dramlens("report", "out", "-o", "-").stdout
    assert dramlens("report", "out", "--quiet").stderr == ""


@pytest.mark.parametrize("name, form", [("a.txt", "text"), ("a.JSON", "json"), ("a.csv", "csv"), ("a.out", "html")])
def test_the_extension_chooses_the_format(record, dramlens, tmp_path, name, form):
    record("out", COPY)
    dramlens("report", "out", "-o", name)
    assert (tmp_path / name).read_text() == dramlens("report", "out", "--format", form, "-o", "-").stdout


def test_csv_has_a_row_for_each_kernel(record, dramlens):
    record("out", COPY, GATHER | {"studied": False})
    gather, copy = csv.DictReader(io.StringIO(dramlens("report", "out", "--format", "csv").stdout))
    assert (float(copy["cold_dram_read"]), copy["cold_dram_read_basis"]) == (8 * MB, "measured")
    assert (float(gather["live_dram_read"]), gather["cold_dram_read"]) == (32 * MB, "")


def test_the_trace_has_every_launch_and_counter_tracks(record, dramlens):
    record("out", COPY | {"launches": 3, "ns": 5000})
    events = json.loads(dramlens("report", "out", "--format", "trace").stdout)["traceEvents"]
    assert [(event["ts"], event["dur"]) for event in events if event["ph"] == "X"] == [(0, 5), (5, 5), (10, 5)]
    assert any(event["ph"] == "C" and event["name"].startswith("DRAM read") for event in events)


def test_only_a_terminal_gets_colour(record, dramlens):
    def on_terminal(**env):
        reader, writer = pty.openpty()
        with open(reader, "rb", 0) as screen, open(writer, "wb", 0) as terminal:
            dramlens("report", "out", "--format", "text", capture_output=False, stdout=terminal, env=env)
            return screen.read(4096)

    record("out")
    assert b"\x1b[" in on_terminal(TERM="xterm", NO_COLOR="")
    assert b"\x1b" not in on_terminal(TERM="xterm", NO_COLOR="1")
    assert "\x1b" not in dramlens("report", "out", "--format", "text", env={"TERM": "xterm"}).stdout


@pytest.mark.parametrize("form", ["html", "text", "json", "csv", "trace"])
def test_hostile_text_stays_text(record, dramlens, form):
    record("out", GATHER | {"name": HOSTILE, "nvtx": HOSTILE}, command=HOSTILE)
    text = dramlens("report", "out", "--format", form, "-o", "-", text=False).stdout.decode("utf-8")
    assert "cmd|" in text and "\x1b" not in text
    if form == "html":
        assert "cmd|</script>" not in text
    if form == "csv":
        (row,) = csv.DictReader(io.StringIO(text))
        assert row["name"] == row["nvtx"] == "'=cmd|</script>,\"\\x1b[2J\\xff"
    if form == "json":
        assert json.loads(text)["kernels"][0]["name"] == HOSTILE


def test_a_report_on_some_kernels_leaves_the_whole_one(record, report, dramlens, tmp_path):
    record("out", COPY, GATHER)
    assert names(report("out", "-k", "copy")) == ["copy"]
    assert names(report("out", "--kernel-name", "regex:^gat")) == ["gather"]
    dramlens("report", "out", "-k", "copy")
    assert [page.name for page in (tmp_path / "out").glob("*.html")] == ["report-filtered.html"]


def test_a_budgets_expected_bytes_start_the_ledger(record, report, tmp_path):
    record("out", GATHER)
    (tmp_path / "budget.toml").write_text('[[kernel]]\nname = "gather"\nexpect_read = "3 MB"\n')
    ledger = report("out", "--budget", "budget.toml")["kernels"][0]["ledger"]["read"]
    assert (ledger[0]["bytes"], sum(line["bytes"] for line in ledger)) == (3 * MB, 32 * MB)


def test_a_folder_stands_for_its_latest_run(record, report):
    earlier = record("out", COPY, run="z-first")
    record("out", GATHER, run="a-second")
    os.utime(earlier)
    assert names(report("out")) == ["gather"]
    assert names(report("out/z-first")) == names(report(earlier)) == ["copy"]


def test_folders_merge_and_missing_ranks_are_named(record, report):
    first = record("node1", COPY, rank=0, world_size=4)
    record("node2", COPY, rank=2, world_size=4, complete=False)
    merged = report("node1", "node2", first)
    assert [process["rank"] for process in merged["processes"]] == [0, 2]
    assert (merged["missing_ranks"], merged["complete"], merged["kernels"][0]["launches"]) == ([1, 3], False, 20)


def test_a_damaged_rank_is_named_and_the_others_are_reported(record, report):
    record("out", COPY, rank=0, world_size=2)
    record("out", COPY, rank=1, world_size=2).write_text("not a database")
    merged = report("out")
    assert (merged["complete"], merged["kernels"][0]["launches"]) == (False, 10)
    assert any("rank1.dramlens" in notice["text"] for notice in merged["notices"])


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["nowhere"], "nowhere: No such file"),
        (["no\x1b[2Jwhere"], "no\\x1b[2Jwhere"),
        (["empty"], "holds no profile"),
        (["notes.txt"], "notes.txt"),
        (["out", "-k", "cop"], 'no kernel matches "cop"'),
        (["out", "-k", "regex:("], "("),
        (["out", "--format", "pdf"], "html,text,json,csv,trace"),
        (["out", "-o", "nowhere/report.html"], "cannot write nowhere/report.html"),
        (["out", "-o", "out/run/rank1.dramlens"], "name of a profile"),
        (["out", "--format", "json", "-o", "/dev/full"], "No space left"),
    ],
)
def test_a_refusal_is_one_line_that_names_its_cause(record, dramlens, tmp_path, arguments, cause):
    profile = record("out", COPY)
    recorded = profile.read_bytes()
    (tmp_path / "empty").mkdir()
    (tmp_path / "notes.txt").write_text("These are no profile.\n")
    (message,) = dramlens("report", *arguments, status=2).stderr.splitlines()
    assert cause in message
    assert profile.read_bytes() == recorded and not list(tmp_path.rglob("*.html"))
