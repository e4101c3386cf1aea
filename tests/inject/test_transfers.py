"""Copies and memsets have their direction, size, time and bytes."""

import pytest

from figures import ARRAY, L2, assert_timed


def counted(profile, kind):
    (entry,) = profile.transfers(kind)
    return entry["launches"], entry["total_read"], entry["total_write"]


def test_copies_in_each_direction(machine):
    profile = machine.profile("copies 4", "--mode", "live", prints="last word: 7")
    assert counted(profile, "copy-to-device") == (4, 0, 4 * ARRAY)
    assert counted(profile, "copy-to-host") == (4, 4 * ARRAY, 0)
    # Only this one passes through L2, which keeps the end of the last copy.
    assert counted(profile, "copy-on-device") == (4, 4 * ARRAY, 4 * ARRAY - L2[0])
    assert_timed(profile.transfers("copy-to-device")[0], 4, (0, ARRAY))
    assert_timed(profile.transfers("copy-on-device")[0], 4, (ARRAY, ARRAY))


def test_memsets_of_one_size_are_one_entry_whatever_their_elements(machine):
    profile = machine.profile("memsets", "--mode", "live", prints="data: 3")
    assert counted(profile, "memset") == (4, 0, 4 * ARRAY - L2[0])
    assert_timed(profile.transfers("memset")[0], 4, (0, ARRAY))


def test_an_array_is_on_the_device(machine):
    profile = machine.profile("array_round_trip", prints="data: 7")
    assert counted(profile, "copy-to-device") == (1, 0, ARRAY)
    assert counted(profile, "copy-on-device") == (1, ARRAY, ARRAY)


def test_a_batch_is_one_copy_of_all_its_bytes(machine):
    (batch,) = machine.profile("batched_copy", prints="data: 7").transfers("copy-on-device")
    assert (batch["launches"], batch["total_read"]) == (1, ARRAY)
    assert "262 kB" in batch["name"]


@pytest.mark.threaded
def test_sampling_sees_copies_cross_pcie(machine):
    profile = machine.profile("copies 4", "--mode", "sample", "--sample-interval", "20us", prints="last word: 7")
    for direction in ("pcie_read", "pcie_write"):
        assert sum(point[direction] for point in profile.report["timeline"]) == pytest.approx(4 * ARRAY)
