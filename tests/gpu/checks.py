"""Assertions that several test files share. Each prints what it compared."""

import pytest

from results import function_name

KIB = 1024
MIB = 1024 * KIB


def for_jobs(jobs):
    return pytest.mark.parametrize("job", jobs, ids=lambda job: getattr(job, "name", None))


def near(what, measured, expected, fraction=0.0, at_least=0):
    """Whether `measured` is within the larger of two tolerances of `expected`, a number or a (low, high) pair."""
    low, high = expected if isinstance(expected, tuple) else (expected, expected)
    good = measured is not None and (
        low - max(fraction * abs(low), at_least) <= measured <= high + max(fraction * abs(high), at_least)
    )
    wanted = f"{low:,.0f}" if low == high else f"{low:,.0f} to {high:,.0f}"
    figure = "nothing" if measured is None else f"{measured:,.0f}"
    print(f"{what}: {figure}, expected {wanted}{'' if good else '   <-- WRONG'}")
    return good


def assert_near(what, measured, expected, fraction=0.0, at_least=0):
    good = near(what, measured, expected, fraction, at_least)
    assert good, f"{what}: {measured}, expected {expected}"


def ledger(entry, side):
    return {line["cause"]: line["bytes"] for line in entry.get("ledger", {}).get(side, [])}


def cold_written(entry):
    cold = entry.get("cold", {})
    return cold["dram_write"] + cold["dram_write_deferred"] if "dram_write_deferred" in cold else None


def findings(entry):
    return {finding["id"]: finding for finding in entry["findings"]}


def assert_same_result(run, job, status=0):
    """The program's output and exit status are those of the run without dramlens. Returns the profiled run."""
    plain, profiled = run(job.baseline), run(job)
    assert plain.status == status, plain.describe()
    assert profiled.status == plain.status, profiled.describe()
    assert profiled.stdout == plain.stdout
    return profiled


def same_case(run, job, case):
    """One case printed what it prints without dramlens. Returns the profiled run and the numbers in that line."""
    plain = run(job.baseline)
    line = plain.line(case)
    if line.startswith("unsupported"):
        pytest.skip(line)
    assert not line.startswith("failed"), plain.describe()
    profiled = run(job)
    assert profiled.line(case) == line
    return profiled, plain.fields(case)


def assert_one_message(profiled, notice_id):
    """The problem is one notice in the report, and one line on stderr. Returns that line."""
    texts = [notice["text"] for notice in profiled.report["notices"] if notice["id"] == notice_id]
    assert len(texts) == 1, f"notices: {profiled.notices()}. {profiled.describe()}"
    lines = [line for line in profiled.messages() if texts[0] in line]
    assert len(lines) == 1, profiled.stderr
    print(lines[0])
    return lines[0]


def assert_timed(profiled, kernel, launches):
    assert profiled.launches(kernel) == launches, profiled.describe()
    assert all(entry["total_ns"] > 0 for entry in profiled.kernels(kernel))


def assert_cold(entry, size):
    """For a kernel that reads `size` bytes and stores as many."""
    print(f"{function_name(entry)}: {entry['study']}")
    assert_near("cold read", entry.get("cold", {}).get("dram_read"), size, 0.02, 2 * KIB)
    assert_near("cold write and deferred", cold_written(entry), size, 0.02, 2 * KIB)


def assert_full_ledger(entry, size):
    assert_cold(entry, size)
    assert not entry["ledger"].get("partial")
    for side in ("read", "write"):
        assert_near(f"{side} requested", ledger(entry, side).get("requested"), size, 0.02)


def assert_replayed(entry, size):
    assert entry["study"]["method"] == "replay", entry["study"]
    assert_full_ledger(entry, size)


def assert_study(entry, method, reason):
    study = entry["study"]
    print(f"{function_name(entry)}: {study}")
    assert study["method"] == method and reason in study["reason"], study


def assert_chose_replay(entry):
    assert_study(entry, "replay", "it can be run again from a snapshot")


def measured_in_every_mode(job):
    """Jobs for assert_measured. A second live one empties L2 before each launch, so that all its reads reach DRAM."""
    return [*job.in_every_mode(), job.under("live", label="live-evicted", env={**job.env, "EVICT_L2": "1"})]


def assert_measured(entry, job, size):
    """A kernel that any mode can measure has that mode's figures. It reads `size` bytes and stores as many."""
    if job.mode == "explain":
        assert_replayed(entry, size)
    elif job.mode == "cold":
        assert_cold(entry, size)
    elif "EVICT_L2" in job.env:
        # The driver's own traffic only ever adds, by up to some 300 KB in a launch soon after it has freed memory.
        assert_near("the least live read", entry["live"]["read_spread"]["low"], size, 0.05)
        assert entry["live"]["dram_read"] >= 0.95 * size
    elif job.mode == "live":
        # L2 may hold all of the data, or none.
        assert_near("live read", entry.get("live", {}).get("dram_read"), (0, size), 0.1, 64 * KIB)


def assert_adamw_reads_each_momentum(report, steps, times):
    momenta = [tensor for tensor in report["tensors"] if tensor["name"].endswith(".exp_avg") and tensor["bytes"] > MIB]
    percents = sorted(100 * tensor["dram_read"] / (times * steps * tensor["bytes"]) for tensor in momenta)
    for percent in (percents[0], percents[-1]):
        assert_near("a momentum's reads, % of arithmetic", percent, 100, 0.05)


def assert_clean_run(run, job):
    """Nothing but the program's own words on stderr, and a complete report that names no fault."""
    profiled = assert_same_result(run, job)
    own_lines = [line for line in profiled.stderr.splitlines() if not line.startswith("dramlens: ")]
    assert own_lines == run(job.baseline).stderr.splitlines()
    assert profiled.report["complete"]
    assert set(profiled.notices()) <= {"overlap", "samples-lost"}, profiled.stderr
