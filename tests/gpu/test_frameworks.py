"""Real frameworks give the same results, and every kernel that torch.profiler sees is in the report."""

import json
import re
from collections import Counter
from dataclasses import replace

import pytest

from checks import KIB, assert_near, assert_same_result, for_jobs, ledger, same_case
from jobs import python

FRAMEWORKS = ["eager", "compiled", "transformer", "cupy", "numba", "nccl"]


def counted_by_torch(job, *options):
    """The job in every mode, against a baseline that also lists its launches."""
    baseline = replace(job, env={"CENSUS": "1"})
    return [replace(each, baseline=baseline) for each in job.in_every_mode(*options)]


TRAIN = counted_by_torch(python("train"))
MANY = counted_by_torch(python("frameworks"), "--study-budget", "10")
LIBRARIES = python("libraries").under("explain")


def without_spaces(name):
    return name.replace(" ", "")


def census(plain, case):
    listed = re.search(rf"^census {case} (.*)$", plain.stderr, re.MULTILINE)
    assert listed, plain.describe()
    return Counter({without_spaces(name): count for name, count in json.loads(listed[1]).items()})


def launches_by_name(profiled):
    launches = Counter()
    for entry in profiled.kernels():
        launches[without_spaces(entry["name"])] += entry["launches"]
    return launches


def read_remainder(entry):
    return abs(ledger(entry, "read").get("remainder", 0))


def miss_gap(entry):
    return abs(entry["ledger"]["miss_counts"]["gap"])


def assert_miss_counts_agree(entry):
    """A remainder can be small by construction; the gap between two counters cannot.

    Under TMA the count of lookups is not repeatable, so the ledger must use L2's fills. Those must match DRAM.
    """
    most = max(0.03 * entry["cold"]["dram_read"], 16 * KIB)
    if not any("tma_ld" in counter["name"] and counter["value"] > 0 for counter in entry["counters"]):
        assert_near(f"gap between the counts of misses in {entry['short_name']}", miss_gap(entry), (0, most))
        return
    (hits,) = [line for line in entry["ledger"]["read"] if line["cause"] == "l2-hits"]
    assert hits["basis"] == "estimated" or miss_gap(entry) == 0
    by_fills = entry["ledger"]["miss_counts"]["by_fills"]
    others = sum(ledger(entry, "read").get(cause, 0) for cause in ("ecc-fill", "instructions-and-constants", "atomics"))
    assert_near(f"fills of {entry['short_name']}", by_fills + others, entry["cold"]["dram_read"], at_least=most)


@for_jobs(TRAIN)
def test_training_gives_the_same_loss_with_every_launch_reported(run, job):
    profiled = assert_same_result(run, job)
    expected = census(run(job.baseline), "train")
    print(f"{profiled.line('train')}; {profiled.launches()} launches in {profiled.seconds:.1f} s")
    assert expected and launches_by_name(profiled) == expected


@for_jobs(TRAIN[:1])
def test_read_remainders_of_training_sum_to_under_3_percent(run, job):
    entries = run(job).kernels()
    explained = [entry for entry in entries if ledger(entry, "read")]
    reads = sum(entry["launches"] * entry["cold"]["dram_read"] for entry in explained)
    for entry in sorted(explained, key=lambda entry: -entry["launches"] * read_remainder(entry))[:5]:
        print(f"{read_remainder(entry):,.0f} of {entry['cold']['dram_read']:,.0f}: {entry['name'][:100]}")
    assert_near("kernels with a ledger", len(explained), len(entries))
    assert_near("remainders", sum(entry["launches"] * read_remainder(entry) for entry in explained), (0, 0.03 * reads))


@for_jobs(TRAIN[:1])
def test_the_two_counts_of_misses_in_training_differ_by_under_5_percent(run, job):
    """By 1.4% in tests/recordings/train."""
    entries = run(job).kernels()
    reads = sum(entry["launches"] * entry["cold"]["dram_read"] for entry in entries)
    assert_near("gaps", sum(entry["launches"] * miss_gap(entry) for entry in entries), (0, 0.05 * reads))
    for entry in entries:
        assert_miss_counts_agree(entry)


@for_jobs([LIBRARIES])
def test_each_tensor_of_an_addition_within_1_percent(run, job):
    assert_same_result(run, job)
    profiled, sizes = same_case(run, job, "addition")
    (entry,) = profiled.inside("addition")
    tensors = sorted((row for row in entry["buffers"] if "argument" in row), key=lambda row: row["l2_write"])
    size = sizes["bytes"]
    assert len(tensors) == 3, entry["buffers"]
    for tensor, (read, written) in zip(tensors, [(size, 0), (size, 0), (0, size)]):
        for figure, expected in (("l2_read", read), ("dram_read", read), ("l2_write", written)):
            assert_near(figure, tensor.get(figure), expected, at_least=0.01 * size)


@pytest.mark.parametrize("case", ["gemm", "attention", "triton_matmul"])
@for_jobs([LIBRARIES])
def test_library_kernels_have_ledgers_that_close_and_counts_that_agree(run, job, case):
    profiled, sizes = same_case(run, job, case)
    entry = max(profiled.inside(case), key=lambda entry: entry["total_ns"])
    print(entry["name"][:100], entry["study"], ledger(entry, "read"))
    assert ledger(entry, "read").get("requested", 0) >= sizes["input_bytes"]
    assert_near("remainder", read_remainder(entry), (0, 0.03 * entry["cold"]["dram_read"]))
    assert_miss_counts_agree(entry)
    assert_near("FLOPs", entry["throughput"].get("flops"), (sizes["flops"], 1.1 * sizes["flops"]), 0.02)


@for_jobs(MANY)
def test_frameworks_end_normally(run, job):
    assert assert_same_result(run, job).report["complete"]


@pytest.mark.parametrize("case", FRAMEWORKS)
@for_jobs(MANY)
def test_a_framework_gives_the_same_result_with_every_kernel_reported(run, job, case):
    profiled, _ = same_case(run, job, case)
    expected = census(run(job.baseline), case)
    print(f"{len(expected)} kernels, {sum(expected.values())} launches")
    assert expected
    assert expected - launches_by_name(profiled) == {}


@for_jobs(MANY[:1])
def test_expandable_segments_are_replayed(run, job):
    assert "replay" in [entry["study"]["method"] for entry in run(job).inside("eager")]


@for_jobs(python("jax_steps").in_every_mode("--study-budget", "10"))
def test_jax_with_its_default_preallocation(run, job):
    profiled = assert_same_result(run, job)
    fusions = profiled.line("fusions").split()
    assert fusions
    for fusion in fusions:
        assert profiled.launches(fusion) >= profiled.fields("jax")["steps"], fusion
        if job.mode == "explain":
            assert all(ledger(entry, "read") for entry in profiled.kernels(fusion))


@for_jobs(python("torch_profiler").in_every_mode())
def test_a_program_that_starts_torch_profiler_keeps_running_and_is_told(run, job):
    profiled = assert_same_result(run, job)
    print(profiled.stderr[-600:])
    assert "cupti-subscriber" in profiled.notices() or "MULTIPLE_SUBSCRIBERS" in profiled.stderr
