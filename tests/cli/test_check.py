"""dramlens check, on synthetic profiles."""

import json

import pytest

MB = 1_000_000
GATHER = {"name": "_Z6gatherPfS_", "loaded": 4 * MB, "stored": 4 * MB}
STRIDED = GATHER | {"stride": 2}
KERNEL = '[[kernel]]\nname = "gather"\n'


@pytest.fixture
def check(dramlens, tmp_path):
    def run(budget, *arguments, status):
        (tmp_path / "budget.toml").write_text(budget)
        return dramlens("check", "out", "--budget", "budget.toml", *arguments, status=status)

    return run


@pytest.mark.parametrize(
    "budget, status",
    [
        (KERNEL + "max_read = 4000000", 0),
        (KERNEL + 'max_read = "3.9MB"', 1),
        (KERNEL + 'max_read = "3.9 MiB"', 0),
        (KERNEL + 'max_write = "4 MB"', 0),
        (KERNEL + 'max_write = "3.9 MB"', 1),
        ('[run]\nmax_read = "40 MB"', 0),
        ('[run]\nmax_read = "39 MB"', 1),
    ],
)
def test_the_status_says_whether_a_limit_holds(record, check, budget, status):
    record("out", GATHER)
    assert ("OVER" in check(budget, status=status).stdout) == (status == 1)


def test_json_gives_the_figure_the_limit_and_its_line(record, check):
    record("out", STRIDED)
    result = json.loads(check(KERNEL + 'max_read = "5 MB"', "--format", "json", status=1).stdout)
    (limit,) = result["limits"]
    assert (result["status"], limit["line"], limit["measured"], limit["limit"]) == ("over", 3, 8 * MB, 5 * MB)


@pytest.mark.parametrize(
    "kernel, plan, reason",
    [
        (GATHER | {"name": "renamed"}, {}, "matches no kernel"),
        (GATHER | {"studied": False}, {}, "not measured"),
        (GATHER, {"complete": False}, "incomplete"),
        (GATHER, {"rank": 0, "world_size": 2}, "ranks are missing: 1"),
    ],
)
def test_a_gate_cannot_pass_by_silence(record, check, kernel, plan, reason):
    record("out", kernel, **plan)
    assert reason in check(KERNEL + 'max_read = "1 GB"', status=2).stdout


def test_live_bytes_can_be_checked_without_a_study(record, check):
    record("out", STRIDED | {"studied": False})
    assert "live read" in check(KERNEL + 'traffic = "live"\nmax_read = "5 MB"', status=1).stdout


def test_increases_are_measured_from_the_baseline(record, check):
    record("small", GATHER)
    record("large", STRIDED)
    record("out", STRIDED)
    budget = 'baseline = "small"\n' + KERNEL + 'max_read_increase = "10%"'
    assert "4.40 MB" in check(budget, status=1).stdout
    assert "8.80 MB" in check(budget, "--baseline", "large", status=0).stdout


def test_a_run_is_not_its_own_baseline(record, check):
    record("out", GATHER, run="first")
    record("out", STRIDED, run="second")
    budget = KERNEL + 'max_read_increase = "10%"'
    assert "is the run being checked" in check(budget, "--baseline", "out", status=2).stderr
    check(budget, "--baseline", "out/first", status=1)


def test_a_written_budget_passes_its_run_and_fails_a_worse_one(record, dramlens, tmp_path):
    odd = {"name": 'odd "\\\x1b\ufffd', "loaded": MB}
    record("good", GATHER, odd)
    record("worse", GATHER | {"loaded": 4.5 * MB}, odd)
    dramlens("check", "good", "--write-budget", "budget.toml", "--headroom", "10%")
    assert 'max_read = "4.40 MB"' in (tmp_path / "budget.toml").read_text()
    assert "8 within budget" in dramlens("check", "good", "--budget", "budget.toml").stdout
    assert "1 over" in dramlens("check", "worse", "--budget", "budget.toml", status=1).stdout


def test_an_existing_budget_is_not_overwritten(record, dramlens, tmp_path):
    record("out", GATHER)
    (tmp_path / "budget.toml").write_text("# mine\n")
    assert "exists" in dramlens("check", "out", "--write-budget", "budget.toml", status=2).stderr
    assert (tmp_path / "budget.toml").read_text() == "# mine\n"


@pytest.mark.parametrize(
    "budget, cause",
    [
        ("", "sets no limit"),
        (KERNEL + "max_read = 4 KiB", "line 3"),
        (KERNEL + '\nmax_raed = "4 KiB"', 'line 4: unknown key "max_raed"'),
        (KERNEL + 'max_read = "4 M"', "line 3: max_read"),
        (KERNEL + 'max_read_increase = "5%"', "needs a baseline"),
    ],
)
def test_a_mistake_in_the_budget_is_located(record, check, budget, cause):
    record("out", GATHER)
    assert cause in check(budget, status=2).stderr


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ([], "--budget FILE"),
        (["--budget", "missing.toml"], "missing.toml: No such file"),
        (["--write-budget", "-", "--headroom", "5"], "like 5%"),
        (["--write-budget", "-", "--budget", "budget.toml"], "excludes"),
    ],
)
def test_a_bad_option_names_its_cause(record, dramlens, arguments, cause):
    record("out", GATHER)
    assert cause in dramlens("check", "out", *arguments, status=2).stderr
