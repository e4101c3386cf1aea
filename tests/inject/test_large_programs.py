"""A program of many kernels: studies go where the bytes are, and once its step is known, launches are only counted."""

import re
import sqlite3
from subprocess import check_output

import pytest

from fake_machine import DRAMLENS
from figures import assert_replayed
from scoped import PROGRAMS, PYTHONS, assert_moves, line_of, profile_command, python_command

PROGRAM = PROGRAMS / "python" / "many_kernels.py"
ARRAY = 4 * 32768
STEPS = 160
LAUNCHES_A_STEP = 36


def run(machine, *options, steps=STEPS, twist=()):
    command = python_command(PYTHONS[0], PROGRAM, steps, *twist)
    plain = machine.execute(command)
    assert (plain.returncode, plain.stderr) == (0, "")
    return profile_command(machine, command, *options, prints=plain.stdout.strip())


def ask(machine, query):
    (file,) = machine.output.rglob("*.dramlens")
    return sqlite3.connect(file).execute(query).fetchone()[0]


def test_studies_go_where_the_bytes_are(machine):
    profile = run(machine).profile
    layers, tiny = profile.kernels("add"), profile.kernels("bump")
    assert (len(layers), len(tiny)) == (29, 6)
    for entry in layers:
        assert_replayed(entry, (2 * ARRAY, ARRAY))
        assert len(entry["buffers"]) == 3
    for entry in tiny:
        assert entry["cold"]["dram_read"] == 32 and entry["ledger"]["partial"]
        assert "--study all" in entry["study"]["reason"]


@pytest.mark.parametrize("options, steps", [(("--study", "all"), 30), ((), 1)], ids=["on request", "if it ends early"])
def test_every_kernel_is_studied(machine, options, steps):
    for entry in run(machine, *options, steps=steps).profile.kernels("bump"):
        assert_replayed(entry, (32, 32))


def test_a_known_step_is_counted_exactly_and_timed_now_and_then(machine):
    views = run(machine)
    assert ask(machine, "SELECT count(*) FROM launch") < STEPS * LAUNCHES_A_STEP / 2
    for name, launches in [("layers", 29), ("seeded", 1)]:
        assert views.scope("line", line_of(PROGRAM, name))["launches"] == launches * STEPS
    assert_moves(views.scope("line", line_of(PROGRAM, "layers")), 2, 1, 29 * STEPS * ARRAY)
    assert views.report["steps"]["count"] == STEPS
    assert "--times exact" in views.report["verdict"][-1]
    command = [DRAMLENS, "report", views.profile.folder, "--by", "line", "--format", "text"]
    table = check_output(command, text=True)
    assert re.search(rf"{line_of(PROGRAM, 'layers')} .* ~[0-9.]+ [mu]?s", table)
    for entry in views.profile.kernels("add"):
        assert (entry["launches"], entry["time_basis"]) == (STEPS, "estimated")
        assert STEPS * entry["min_ns"] <= entry["total_ns"] <= STEPS * entry["max_ns"]


def test_a_step_with_a_graph_is_always_timed(machine):
    views = run(machine, twist=["graph"])
    assert views.scope("line", line_of(PROGRAM, "captured"))["launches"] == STEPS
    assert ask(machine, "SELECT sum(routine) FROM tally") == 0
    assert {entry["time_basis"] for entry in views.profile.kernels()} == {"measured"}


def test_exact_times_on_request(machine):
    profile = run(machine, "--times", "exact").profile
    assert ask(machine, "SELECT sum(routine) FROM tally") == 0
    assert {entry["time_basis"] for entry in profile.kernels()} == {"measured"}


def test_the_same_kernels_from_another_line_are_noticed(machine):
    views = run(machine, twist=["again"])
    sites = views.report["sites"]
    launches = {
        name: sum(site["launches"] for site in sites if line_of(PROGRAM, name) in frames_of(views, site))
        for name in ("first loop", "second loop", "afterwards")
    }
    # Every 17th launch has its place checked.
    assert launches["first loop"] == pytest.approx(launches["second loop"], abs=2 * 17)
    assert launches["afterwards"] == 1


def frames_of(views, site):
    frames = (views.report["frames"][index] for index in site["frames"])
    return {f"{frame['file'].rpartition('/')[2]}:{frame['line']}" for frame in frames if frame.get("file")}


@pytest.mark.parametrize("twist", ["growing", "swelling"])
def test_a_kernel_that_drifts_inside_a_known_step(machine, twist):
    views = run(machine, twist=[twist])
    row = views.scope("line", line_of(PROGRAM, twist))
    assert row["launches"] == STEPS
    assert_moves(row, 1, 1, sum(ARRAY + 1024 * step for step in range(STEPS)))
    if twist == "growing":
        assert sum(row["dram_read"] for row in views.report["tensors"] if row["name"] == "(not placed)") < ARRAY


# The first launch finds L2 full of other data, and the 600 after it find their own there.
def test_a_line_that_runs_often_weighs_as_much_as_its_launches(machine):
    steps = 20
    views = run(machine, steps=steps, twist=["uneven"])
    (entry,) = [entry for entry in views.profile.kernels("bump") if entry["grid"][0] == 64]
    assert entry["counted_launches"] < entry["launches"] / 2
    assert entry["total_read"] == pytest.approx(steps * 4 * 4096, rel=0.03)
    assert views.scope("line", line_of(PROGRAM, "once"))["dram_read"] == pytest.approx(steps * 4 * 4096, rel=0.03)
