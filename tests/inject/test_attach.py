"""A program that has already used CUDA loads the library, for one stretch after another."""

import pytest
from fake_machine import CASES, Profile, library
from figures import ARRAY, ENOUGH_LAUNCHES, assert_full_ledger, assert_timed, cold_traffic

BAD_MODE = "bad-option mode: "


def attach(machine, *case, quirks=""):
    done = machine.execute([CASES, *case], quirks, {"ATTACH_LIBRARY": library()})
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


def test_each_stretch_has_its_own_launches_and_no_others(machine):
    refusal, result = attach(machine, "attach_in_each_mode", ENOUGH_LAUNCHES)
    assert refusal.startswith(BAD_MODE) and result == f"first: {4 + 3 * ENOUGH_LAUNCHES // 2}"
    cold, live, explain = (Profile(machine.output / mode) for mode in ("cold", "live", "explain"))
    for profile in (cold, live, explain):
        assert (profile.report["complete"], profile.notices()) == (True, {})
        assert profile.kernel("bump")["launches"] == ENOUGH_LAUNCHES, "arrays from before are known for pointers"
    assert_timed(cold.kernel("bump"), ENOUGH_LAUNCHES)
    assert cold_traffic(cold.kernel("bump")) == (ARRAY, ARRAY)
    assert live.report["total_read"] == ENOUGH_LAUNCHES * ARRAY
    studied = explain.kernel("bump")
    assert studied["study"]["method"] == "in-place"
    assert_full_ledger(studied)
    assert sum(buffer["dram_read"] for buffer in studied["buffers"] if buffer.get("argument") == 0) == ARRAY


@pytest.mark.parametrize("quirk, problem", [("no-permission",) * 2, ("other-subscriber", "cupti-subscriber")])
def test_a_refusal_comes_first_and_leaves_nothing_behind(machine, quirk, problem):
    *refusals, _, result = attach(machine, "attach_in_each_mode", quirks=quirk)
    assert [line.split()[0] for line in refusals] == 3 * [problem]
    assert result == "first: 4" and not machine.output.exists()


@pytest.mark.threaded
def test_a_thread_may_launch_through_beginnings_and_ends(machine):
    assert attach(machine, "attach_beside_a_thread", 6) == ["lost bumps: 0"]
    kernels = [kernel for run in machine.output.iterdir() for kernel in Profile(run).kernels("bump")]
    assert kernels and {cold_traffic(kernel) for kernel in kernels if not kernel["cold"]["missing"]} == {(ARRAY, ARRAY)}
