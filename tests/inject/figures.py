"""What the synthetic GPUs and the test kernels should show, by arithmetic, and the checks that compare a report."""

import pytest

KIB = 1024
ARRAY = 256 * KIB  # the usual array of the test programs
SECTOR = 32
# By ordinal. A peak is 1 GHz, two transfers a cycle, and a bus of 256 or 512 bits.
L2 = (64 * KIB, 128 * KIB)
PEAK = (64e9, 128e9)
# What each kernel reads and writes, on usual arrays.
TRAFFIC = {"bump": (ARRAY, ARRAY), "add": (2 * ARRAY, ARRAY), "fill": (0, ARRAY)}

# With room to spare for the passes of a study in place.
ENOUGH_LAUNCHES = 60


def duration_ns(moved_bytes, gpu=0):
    """Work takes 2 us, and moves its bytes at half of the peak."""
    return 2000 + 2 * moved_bytes / PEAK[gpu] * 1e9


def cold_traffic(entry):
    cold = entry["cold"]
    assert not cold["missing"], cold["missing"]
    return cold["dram_read"], cold["dram_write"] + cold["dram_write_deferred"]


def ledger(entry, side):
    return {line["cause"]: line["bytes"] for line in entry["ledger"][side]}


def assert_timed(entry, launches, traffic=None):
    assert entry["launches"] == launches
    assert entry["total_ns"] == pytest.approx(launches * duration_ns(sum(traffic or TRAFFIC[entry["name"]])), rel=1e-3)


def assert_full_ledger(entry, traffic=None):
    read, written = traffic or TRAFFIC[entry["name"]]
    assert cold_traffic(entry) == (read, written)
    assert entry["ledger"]["partial"] == ""
    assert (ledger(entry, "read")["requested"], ledger(entry, "write")["requested"]) == (read, written)
    assert (ledger(entry, "read")["remainder"], ledger(entry, "write")["remainder"]) == (0, 0)


def assert_replayed(entry, traffic=None):
    assert entry["study"]["method"] == "replay", entry["study"]
    assert_full_ledger(entry, traffic)


def assert_in_place(entry, reason, traffic=None):
    assert entry["study"] == {"method": "in-place", "reason": reason}
    assert cold_traffic(entry) == (traffic or TRAFFIC[entry["name"]])


def assert_unstudied(entry, reason):
    assert entry["study"] == {"method": "none", "reason": reason}
    assert "dram_read" not in entry["cold"]


def assert_only_timed(entry, launches):
    assert_timed(entry, launches)
    assert entry["study"]["method"] == "none"
    assert "total_read" not in entry and "dram_read" not in entry["live"]
