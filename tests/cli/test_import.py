"""dramlens import, from another profiler's file to its explanation. tests/imports/README.md has their origins."""

import json
import os

import pytest

ARRAY_BYTES = 4 * 1_048_576
TWO_KERNELS = """ID,Kernel Name,dram__bytes_read.sum,dram__bytes_write.sum
,,byte,byte
0,scale(float *),4000000,0
1,void shift<int>(int *),8000000,0
"""


@pytest.fixture
def imported(dramlens):
    def run(*arguments, **options):
        dramlens("import", *arguments, "-o", "out", **options)
        return json.loads(dramlens("report", "out", "--format", "json").stdout)

    return run


def finding_ids(kernel):
    return {finding["id"] for finding in kernel["findings"]}


def finding_text(kernel, finding_id):
    return next(finding["text"] for finding in kernel["findings"] if finding["id"] == finding_id)


def ledger(kernel, side):
    return {line["cause"]: line["bytes"] for line in kernel["ledger"][side]}


@pytest.mark.parametrize("name", ["ncu-details.csv", "ncu-raw.csv"])
def test_ncu_shows_no_writes_because_they_were_still_in_l2(imported, imports, tmp_path, name):
    (kernel,) = imported(imports / name)["kernels"]
    assert kernel["cold"]["dram_read"] == pytest.approx(2 * ARRAY_BYTES, rel=0.001)
    assert kernel["cold"]["dram_write"] == 0
    assert "L2" in finding_text(kernel, "deferred-writeback")
    assert ledger(kernel, "write")["requested"] == ARRAY_BYTES
    assert sum(ledger(kernel, "read").values()) == pytest.approx(kernel["cold"]["dram_read"], abs=8)
    assert not any(finding["actionable"] for finding in kernel["findings"])
    assert (tmp_path / "out" / "report.html").stat().st_size > 0


def test_p100_writes_too_few_bytes_because_they_were_still_in_l2(imported, imports):
    (kernel,) = imported(imports / "synthetic-nvprof-p100-small.txt", "--expect-write", "4KiB")["kernels"]
    assert kernel["launches"] == 3
    assert "dram_read" not in kernel["live"] and kernel["live"]["missing"]["dram_read"]
    assert "L2" in finding_text(kernel, "deferred-writeback")
    assert "inherited-dirty" not in finding_ids(kernel)


def test_p100_writes_too_many_bytes_because_some_are_not_the_kernels(imported, imports):
    (kernel,) = imported(imports / "synthetic-nvprof-p100-large.csv", "--expect-write", ARRAY_BYTES)["kernels"]
    assert kernel["live"]["dram_write"] == 4_688_032
    assert "earlier" in finding_text(kernel, "inherited-dirty")
    assert "deferred-writeback" not in finding_ids(kernel)


def test_nothing_is_concluded_about_writes_when_the_stored_bytes_are_unknown(imported, imports):
    (kernel,) = imported(imports / "synthetic-nvprof-p100-large.csv")["kernels"]
    assert not finding_ids(kernel) & {"deferred-writeback", "inherited-dirty"}


def test_an_unflushed_run_is_shown_as_live(imported, imports):
    (kernel,) = imported("-", "--cache-control", "none", input=(imports / "ncu-details.csv").read_text())["kernels"]
    assert kernel["live"]["dram_read"] == 8_391_424
    assert "dram_read" not in kernel["cold"] and kernel["cold"]["missing"]["dram_read"]


def test_an_expectation_goes_to_the_kernel_that_it_names(imported):
    kernels = imported("-", "--expect-write", "shift=2MB", input=TWO_KERNELS)["kernels"]
    assert [kernel["name"] for kernel in kernels if "deferred-writeback" in finding_ids(kernel)] == [
        "void shift<int>(int *)"
    ]


def test_launches_with_different_traffic_are_not_averaged(imported):
    kernels = imported("-", input=TWO_KERNELS.replace("void shift<int>(int *)", "scale(float *)"))["kernels"]
    assert sorted((kernel["cold"]["dram_read"], kernel["launches"]) for kernel in kernels) == [(4e6, 1), (8e6, 1)]


def test_a_total_is_shown_and_its_reads_and_writes_stay_unknown(imported, imports):
    triad, fill = imported(imports / "synthetic-ncu-text.txt")["kernels"]
    assert triad["cold"]["dram_total"] == pytest.approx(960e9 * 25e-6)
    assert not {"dram_read", "dram_write"} & triad["cold"].keys()
    assert (fill["cold"]["dram_read"], fill["cold"]["dram_write"]) == (2_050, 4_194_304)


@pytest.fixture
def with_ncu(source_dir):
    return {"PATH": f"{source_dir}/tests/cli/programs:{os.defpath}"}


@pytest.mark.parametrize("command, shown_as", [("ncu ./app", "cold"), ("ncu --cache-control=none ./app", "live")])
def test_a_binary_report_is_read_through_ncu(imported, imports, tmp_path, with_ncu, command, shown_as):
    (tmp_path / "my app").write_bytes(f"NVR\0\n{command}\n".encode() + (imports / "ncu-raw.csv").read_bytes())
    (kernel,) = imported("my app", env=with_ncu)["kernels"]
    assert kernel[shown_as]["dram_read"] == 8_391_424


def test_a_binary_report_needs_an_ncu_that_can_read_it(dramlens, tmp_path, with_ncu):
    (tmp_path / "app.ncu-rep").write_bytes(b"NVR\0\n")
    assert "Failed to load" in dramlens("import", "app.ncu-rep", env=with_ncu, status=2).stderr
    without = {"PATH": str(tmp_path), "CUDA_HOME": str(tmp_path)}
    assert "Install Nsight Compute" in dramlens("import", "app.ncu-rep", env=without, status=2).stderr


def test_a_second_import_keeps_the_first(imported, imports, tmp_path):
    imported(imports / "ncu-details.csv")
    assert len(imported("-", input=TWO_KERNELS)["kernels"]) == 2
    assert len(list((tmp_path / "out").rglob("*.dramlens"))) == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.csv"], "missing.csv: No such file"),
        (["."], "Is a directory"),
        (["-", "--expect-write", "4MiB"], "--expect-write scale=4MiB"),
        (["-", "--expect-read", "copy=4MiB"], 'no kernel "copy"'),
        (["-", "--expect-read", "scale=-4"], "is negative"),
        (["-", "--l2-size", "big"], "not a size"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(dramlens, tmp_path, arguments, cause):
    assert cause in dramlens("import", *arguments, input=TWO_KERNELS, status=2).stderr
    assert not list(tmp_path.iterdir())


def test_a_file_past_the_limit_is_refused_unread(dramlens, tmp_path):
    with (tmp_path / "huge.csv").open("wb") as sparse:
        sparse.truncate(64 << 30)
    assert "limit of 256 MiB" in dramlens("import", "huge.csv", status=2, timeout=10).stderr
