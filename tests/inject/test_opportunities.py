"""What a change would save, against arithmetic and against a run of the changed program."""

import json
import shutil

import pytest

from fake_machine import DRAMLENS
from figures import ARRAY
from scoped import PROGRAMS, PYTHONS, line_of, profile_command, python_command

WASTEFUL = PROGRAMS / "python" / "wasteful.py"
SAVED_ARRAYS = {"fuse": 2, "copy": 2, "upcast": 5, "unread": 1, "mostly_unchanged": 2}


def run(machine, *arguments, script=WASTEFUL):
    machine.output = machine.folder / "-".join(arguments)
    return profile_command(machine, python_command(PYTHONS[0], script, *arguments), prints="30")


def step_bytes(views):
    return views.report["steps"]["dram_read"] + views.report["steps"]["dram_write"]


@pytest.mark.parametrize("case, arrays", SAVED_ARRAYS.items())
def test_the_promise_is_what_the_twin_saves(machine, case, arrays):
    wasteful, fixed = run(machine, case), run(machine, case, "fixed")
    (found,) = wasteful.report["opportunities"]
    assert found["id"] == case.replace("_", "-")
    assert found["step_bytes"] == pytest.approx(arrays * ARRAY, rel=0.03)
    assert found["step_bytes"] == pytest.approx(step_bytes(wasteful) - step_bytes(fixed), rel=0.1)
    assert found["saved_bytes"] == pytest.approx(30 * found["step_bytes"], abs=30)
    saved_ns = wasteful.report["steps"]["gpu_ns"] - fixed.report["steps"]["gpu_ns"]
    assert found["step_ns"] == pytest.approx(saved_ns, rel=0.35)
    assert found["text"] in " ".join(wasteful.report["verdict"]) and found["scopes"][0] in found["text"]
    assert fixed.report["opportunities"] == []


def test_a_tensor_that_is_read_later_must_still_be_written(machine):
    (found,) = run(machine, "kept").report["opportunities"]
    assert (found["id"], found["step_bytes"]) == ("fuse", pytest.approx(ARRAY, rel=0.03))


def test_a_chain_that_stays_in_l2_saves_no_bytes(machine):
    assert run(machine, "cached").report["opportunities"] == []


def test_diff_follows_lines_that_moved_and_tells_promised_from_achieved(machine):
    script = machine.folder / WASTEFUL.name
    shutil.copy(WASTEFUL, script)
    before = run(machine, "fuse", script=script).profile.folder
    script.write_text("# Three\n# more\n# lines\n" + WASTEFUL.read_text())
    after = run(machine, "fuse", "fixed", script=script).profile.folder
    diff = json.loads(machine.execute([DRAMLENS, "diff", before, after, "--by", "line", "--format", "json"]).stdout)
    (row,) = [row for row in diff["rows"] if row.get("old", {}).get("name") == line_of(WASTEFUL, "other work")]
    assert (row["new"]["name"], row["status"]) == (line_of(script, "other work"), "same")
    assert sorted(row["status"] for row in diff["rows"][:3]) == ["added", "removed", "removed"]
    assert [each["id"] for each in diff["gone"]] == ["fuse"]
    assert diff["step"]["promised"] == pytest.approx(diff["step"]["old"] - diff["step"]["new"], rel=0.1)
    text = machine.execute([DRAMLENS, "diff", before, after, "--by", "tensor"]).stdout
    assert "Gone: " in text and "removed" in text
    by_kernel = json.loads(machine.execute([DRAMLENS, "diff", before, after, "--format", "json"]).stdout)
    assert (by_kernel["gone"], by_kernel["step"]) == (diff["gone"], diff["step"])
    assert "Gone: " in machine.execute([DRAMLENS, "diff", before, after]).stdout


@pytest.mark.parametrize(
    "table, arrays",
    [
        ("[step]", 8),
        ('[[scope]]\nkind = "function"\nname = "fuse"\nper = "step"', 6),
        ('[[scope]]\nkind = "line"\nname = "cuda.launch(\\"add\\", a, b, temporary, WORDS)"', 3 * 30),
        ('[[tensor]]\nname = "regex:wasteful"\nrole = "other"\nper = "step"', 8),
    ],
)
def test_a_budget_holds_a_part_of_the_program(machine, table, arrays):
    folder = run(machine, "fuse").profile.folder
    budget = machine.folder / "budget.toml"
    for headroom, status in [(1.05, 0), (0.8, 1)]:
        budget.write_text(f"{table}\nmax_total = {round(headroom * arrays * ARRAY)}\n")
        done = machine.execute([DRAMLENS, "check", folder, "--budget", budget])
        assert done.returncode == status, done.stdout + done.stderr
    budget.write_text('[[scope]]\nkind = "module"\nname = "gone"\nmax_read = "1 GB"\n')
    done = machine.execute([DRAMLENS, "check", folder, "--budget", budget])
    assert done.returncode == 2 and "nothing in the run matches" in done.stdout
