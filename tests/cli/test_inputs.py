"""A command's inputs count once, survive its output, and cannot crash it. Profiles here are synthetic."""

import json
import os
import shutil

import pytest

KERNEL = {"name": "step", "loaded": 1e6}
BUDGET = '[[kernel]]\nname = "step"\nmax_read = "2 MB"\n'


def test_a_copy_of_a_profile_counts_once(dramlens, record):
    files = [record("out", KERNEL, rank=rank, world_size=2) for rank in (0, 1)]
    shutil.copy(files[0], files[0].with_name("backup.dramlens"))
    report = json.loads(dramlens("report", "out", "--format", "json").stdout)
    assert (len(report["processes"]), report["total_read"]) == (2, 2 * 10 * 1e6)
    assert [notice["id"] for notice in report["notices"]] == ["copied-profile"]


@pytest.mark.parametrize("name", ["a.dramlens", "z.dramlens"])
def test_a_copy_made_during_the_run_gives_way_to_the_whole(dramlens, record, name):
    early = record("out", {**KERNEL, "launches": 3}, complete=False, start_unix_ns=10**18)
    early.rename(early.with_name(name))
    record("out", KERNEL, start_unix_ns=10**18)
    report = json.loads(dramlens("report", "out", "--format", "json").stdout)
    assert (report["complete"], report["total_read"]) == (True, 10 * 1e6)


@pytest.mark.parametrize(
    "command",
    [
        "check out --budget b.toml -o b.toml",
        "check out --budget b.toml -o ./link.txt",
        "check out --budget - -o b.toml",
        "check out --budget b.toml -o profile.json",
        "check other --budget b.toml --baseline out -o profile.json",
        "report out --budget b.toml --format text -o b.toml",
        "report out -o profile.json",
        "report profile.html",
        "diff out other -o profile.json",
        "diff other out -o profile.json",
        "import report.html -o .",
    ],
)
def test_an_output_never_replaces_an_input(dramlens, record, imports, tmp_path, command):
    profile = record("out", KERNEL)
    record("other", KERNEL)
    (tmp_path / "b.toml").write_text(BUDGET)
    (tmp_path / "link.txt").symlink_to("b.toml")
    (tmp_path / "profile.json").symlink_to(profile)
    os.link(profile, tmp_path / "profile.html")
    shutil.copy(imports / "ncu-raw.csv", tmp_path / "report.html")
    before = {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}
    with open(tmp_path / "b.toml") as budget:
        assert "is an input of this command" in dramlens(*command.split(), stdin=budget, status=2).stderr
    assert {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()} == before


@pytest.mark.parametrize(
    "pattern, cause",
    [
        ("(" * 20_000 + "step" + ")" * 20_000, "nests more than 100 groups"),
        ("(?=" * 101 + "step" + ")" * 101, "nests more than 100 groups"),
        ("s" + "*" * 60_000, "more than 20000 characters"),
    ],
    ids=["groups", "lookaheads", "stars"],
)
def test_a_pattern_that_could_overflow_the_stack_is_refused(dramlens, record, tmp_path, pattern, cause):
    record("out", KERNEL)
    (tmp_path / "b.toml").write_text(f"[[kernel]]\nname = 'regex:{pattern}'\nmax_read = 1\n")
    for command in (["check", "out", "--budget", "b.toml"], ["report", "out", "-k", f"regex:{pattern}"]):
        message = dramlens(*command, status=2).stderr
        assert cause in message and len(message) < 300


def test_brackets_that_open_no_group_are_not_nesting(dramlens, record):
    record("out", KERNEL)
    pattern = "(" * 100 + "step" + ")" * 100 + r"[(]?\(?" * 200
    assert json.loads(dramlens("report", "out", "-k", f"regex:{pattern}", "--format", "json").stdout)["kernels"]
