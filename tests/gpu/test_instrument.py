"""--mode instrument: lines and footprints against arithmetic and ncu, models against the counters, and hazards."""

import csv
import json
import re
import subprocess

import pytest

from checks import MIB, assert_adamw_reads_each_momentum, assert_near, assert_same_result, for_jobs, same_case
from jobs import DRAMLENS, HERE, PROGRAMS, SAMPLES, cases, python, vec_add
from line_arithmetic import TOUCHED

PATTERNS = cases("patterns", "all", program=SAMPLES / "patterns", timeout=90)
FEW = ("stream", "stride_8", "stencil")
SPARSE = cases("sparse_rows", program=PROGRAMS / "sparse_rows")
SPARSE_BY_NCU = SPARSE.under_ncu(
    *("--section", "SourceCounters", "-k", "multiply", "-c", "1", "--import-source", "yes"),
    *("--page", "source", "--print-source", "cuda,sass", "--csv", "--print-units", "base"),
)
TRITON = python("triton_lines").under("instrument")
FIELDS = ("requested_read", "sector_read", "requested_write", "sector_write")


def line_of(file, comment):
    texts = (HERE / "programs" / file).read_text().splitlines()
    (number,) = [number for number, text in enumerate(texts, 1) if re.search(f"(//|#) {comment}$", text)]
    return number


def assert_touches(run, job, name):
    profiled, sizes = same_case(run, job, name)
    entry, expected = profiled.kernel(name), TOUCHED[name](**sizes)
    lines = sorted(entry["lines"], key=lambda line: line["line"])
    print([(line["line"], *(line[field] for field in FIELDS)) for line in lines])
    assert len(lines) == len(expected.lines)
    for line, figures in zip(lines, expected.lines):
        assert "samples/patterns/" in line["file"]
        known = {field: figure for field, figure in zip(FIELDS, figures) if figure is not None}
        assert {field: line[field] for field in known} == known
    assert (entry["footprint"]["read"], entry["footprint"]["write"]) == (expected.read, expected.written)
    if expected.pattern:
        assert entry["lines"][0]["pattern"]["id"] == expected.pattern


@pytest.mark.smoke
@pytest.mark.parametrize("name", FEW)
def test_a_few_patterns(run, name):
    assert_touches(run, cases("few-patterns", *FEW, program=SAMPLES / "patterns").under("instrument"), name)


@pytest.mark.smoke
def test_it_works_where_the_counters_are_denied(run):
    denied = {"LD_PRELOAD": str(PROGRAMS / "libcupti-refusing.so")}
    profiled = assert_same_result(run, vec_add(16 * MIB, 200).under("instrument", label="denied-lines", env=denied))
    entry = profiled.kernel("vec_add")
    assert profiled.notices() == []
    assert entry["launches"] == 200 and 3 <= entry["footprint"]["launches"] <= 15
    assert (entry["footprint"]["read"], entry["footprint"]["write"]) == (128 * MIB, 64 * MIB)
    # Unpatched, it runs at the speed of DRAM again.
    assert entry["throughput"]["peak_fraction"] > 0.5


@pytest.mark.parametrize("name", TOUCHED)
def test_lines_and_footprint_equal_arithmetic(run, name):
    assert_touches(run, PATTERNS.under("instrument"), name)


def test_a_counted_run_gains_lines_and_the_times_that_it_reads(run):
    counted, instrumented = run(PATTERNS.under("explain")), run(PATTERNS.under("instrument"))
    command = [DRAMLENS, "report", counted.profile, instrumented.profile, "--format", "json"]
    joined = json.loads(subprocess.run(command, capture_output=True, text=True, timeout=60, check=True).stdout)
    entries = {entry["name"].split("(")[0]: entry for entry in joined["kernels"]}
    assert joined["total_read"] == counted.report["total_read"]
    for name, percent in (("stream", 100), ("stride_16", 200), ("reread_large", (175, 200))):
        assert_near(f"{name}, % of its footprint", 100 * entries[name]["footprint"]["times_read"], percent, 0.02)
    assert any("strides.cu:" in finding["text"] for finding in entries["stride_8"]["findings"])


def worst_lines_by_ncu(ncu):
    """A source line's row has its number in the first column; those of its instructions leave that empty."""
    rows = list(csv.reader(line for line in ncu.stdout.splitlines() if line.startswith('"')))
    column = next(row.index(cell) for row in rows for cell in row if "Sectors Global Excessive" in cell)
    excess = {
        int(row[0]): float(row[column].replace(",", ""))
        for row in rows
        if row[0].isdigit() and len(row) > column and row[column][:1].isdigit()
    }
    return sorted(excess, key=excess.get, reverse=True)[:3]


def test_the_worst_lines_of_a_sparse_product_follow_from_arithmetic(run):
    profiled, sizes = same_case(run, SPARSE.under("instrument"), "sparse_rows")
    elements = sizes["rows"] * sizes["in_a_row"]
    worst = profiled.kernel("multiply")["lines"][:3]
    expected = [line_of("sparse_rows.cu", name) for name in ("columns", "values", "vector")]
    assert [line["line"] for line in worst] == expected
    assert [line["unused"] for line in worst[:2]] == [28 * elements, 24 * elements]
    assert [line["pattern"].get("stride") for line in worst] == [128, 256, None]


def test_they_are_ncus_and_come_sooner(run):
    profiled, ncu = run(SPARSE.under("instrument")), run(SPARSE_BY_NCU)
    assert [line["line"] for line in profiled.kernel("multiply")["lines"][:3]] == worst_lines_by_ncu(ncu)
    print(f"{profiled.seconds:.1f} s, and ncu {ncu.seconds:.1f} s")
    assert profiled.seconds < ncu.seconds


@for_jobs([TRITON])
def test_a_triton_kernels_waste_is_on_its_line_of_python(run, job):
    profiled, sizes = same_case(run, job, "triton_lines")
    worst, *others = profiled.kernel("add_column")["lines"]
    assert worst["file"].endswith("triton_lines.py") and worst["line"] == line_of("python/triton_lines.py", "column")
    assert (worst["requested_read"], worst["sector_read"]) == (4 * sizes["n"], 32 * sizes["n"])
    assert [line["unused"] for line in others] == [0, 0]


@pytest.mark.slow
@pytest.mark.parametrize(
    "instrumented, counted",
    [
        pytest.param(*(python("models", model, 12).under(mode) for mode in ("instrument", "explain")), id=model)
        for model in ("gpt2", "resnet")
    ],
)
def test_a_models_step_is_estimated_without_counters(run, instrumented, counted):
    plain, estimated, measured = run(instrumented.baseline), run(instrumented), run(counted)
    assert estimated.status == 0, estimated.describe()
    assert_near("added ms", 1000 * (estimated.seconds - plain.seconds), (-2000, 15000))
    steps = (each.report["steps"] for each in (estimated, measured))
    step, true_step = (each["dram_read"] + each["dram_write"] for each in steps)
    assert_near("bytes a step", step, true_step, 0.15)
    first, true_first = (each.report["opportunities"][0] for each in (estimated, measured))
    print(first["text"], true_first["text"], sep="\n")
    assert (first["id"], first["text"].split(": ")[0]) == (true_first["id"], true_first["text"].split(": ")[0])
    for each in (estimated, measured):
        assert_adamw_reads_each_momentum(each.report, steps=12, times=2)


HAZARDS = [
    cases("all-cases", "all", timeout=180),
    cases("waiting-cases", "wait_for_stream", "wait_with_queue", "wait_for_host", "wait_for_process"),
    cases("linked-cases", "all", program=PROGRAMS / "linked_cases"),
]


@for_jobs([job.under("instrument") for job in HAZARDS])
def test_results_are_unchanged(run, job):
    profiled = assert_same_result(run, job)
    assert profiled.report["complete"]
    assert profiled.launches() > 0
