"""dramlens diff, on synthetic profiles."""

import json

import pytest

MB = 1_000_000
COPY = {"name": "copy", "loaded": 8 * MB, "stored": 8 * MB, "nvtx": "load"}
GATHER = {"name": "gather", "loaded": 4 * MB, "stride": 8, "stored": 4 * MB, "ns": 400_000, "nvtx": "step"}
MENDED = GATHER | {"stride": 1, "ns": 100_000}


@pytest.fixture
def compared(dramlens):
    return lambda *arguments: json.loads(dramlens("diff", "old", "new", "--format", "json", *arguments).stdout)


def test_a_change_is_split_by_cause_beside_its_time(record, compared, dramlens):
    record("old", COPY, GATHER)
    record("new", COPY, MENDED)
    gather, copy = compared()["kernels"]
    assert (gather["status"], copy["status"]) == ("changed", "unchanged")
    assert gather["dram_read"]["causes"] == [{"cause": "uncoalesced", "bytes": -28 * MB}]
    assert (gather["time_ns"]["delta"], gather["dram_write"]["significant"]) == (-300_000, False)
    text = dramlens("diff", "old", "new").stdout
    assert "uncoalesced" in text and "-28.0 MB" in text


def test_noise_is_no_change(record, compared):
    record("old", COPY, GATHER)
    record("new", COPY, GATHER | {"ns": 404_000}, jitter=0.004)
    kernels = compared()["kernels"]
    assert all(kernel["dram_read"]["delta"] != 0 for kernel in kernels)
    assert [kernel["status"] for kernel in kernels] == ["unchanged"] * 2


def test_a_tuned_kernel_is_matched_with_its_old_self(record, compared):
    record("old", GATHER | {"name": "void tile<16>(float*)"}, COPY)
    record("new", MENDED | {"name": "void tile<32>(float*)", "grid": 256})
    assert [(kernel["status"], kernel.get("matched_by")) for kernel in compared()["kernels"]] == [
        ("changed", "tuning"),
        ("removed", None),
    ]


def test_the_user_can_pair_two_kernels_with_the_one_that_replaced_them(record, compared):
    record("old", COPY, GATHER)
    record("new", MENDED | {"name": "fused", "nvtx": ""})
    assert sorted(kernel["status"] for kernel in compared()["kernels"]) == ["added", "removed", "removed"]
    (pair,) = compared("--pair", "regex:copy|gather=fused")["kernels"]
    assert (pair["per"], pair["dram_read"]["old"], pair["dram_read"]["new"]) == ("run", 400 * MB, 40 * MB)


def test_nvtx_ranges_are_compared_whatever_they_hold(record, compared):
    record("old", GATHER)
    record("new", MENDED | {"name": "first"}, MENDED | {"name": "second"})
    (step,) = compared("--by-nvtx")["kernels"]
    assert (step["old"]["label"], step["dram_read"]["old"], step["dram_read"]["new"]) == ("step", 320 * MB, 80 * MB)


def test_html_goes_to_a_file(record, dramlens, tmp_path):
    record("old", GATHER)
    record("new", MENDED)
    assert "dramlens-diff.html" in dramlens("diff", "old", "new", "--format", "html").stderr
    dramlens("diff", "old", "new", "-o", "named.html")
    page = (tmp_path / "named.html").read_text()
    assert "uncoalesced" in page and page == (tmp_path / "dramlens-diff.html").read_text()


def test_a_run_compared_with_itself_says_so(record, dramlens):
    record("out", GATHER, run="first")
    record("out", MENDED, run="second")
    assert "same run" in dramlens("diff", "out", "out").stdout
    assert "same run" not in dramlens("diff", "out/first", "out").stdout


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["old"], "new is required"),
        (["old", "nowhere"], "nowhere: No such file"),
        (["old", "new", "--pair", "gather"], "needs two names"),
        (["old", "new", "--pair", "gather=scatter"], 'the new run matches "scatter"'),
        (["old", "new", "--by-nvtx"], "inside an NVTX range"),
    ],
)
def test_a_refusal_names_its_cause(record, dramlens, arguments, cause):
    for folder in ("old", "new"):
        record(folder, GATHER | {"nvtx": ""})
    assert cause in dramlens("diff", *arguments, status=2).stderr


def test_a_changed_launch_count_is_a_cause(record, compared, dramlens):
    record("old", COPY, GATHER)
    record("new", COPY | {"launches": 11}, MENDED | {"launches": 30})
    entries = {kernel["new"]["label"]: kernel for kernel in compared()["kernels"]}
    assert entries["copy"]["all_launches"]["dram_read"]["causes"] == [{"cause": "launches", "bytes": 8 * MB}]
    assert not entries["copy"]["dram_read"]["significant"]
    both = [{"cause": "launches", "bytes": 20 * 32 * MB}, {"cause": "uncoalesced", "bytes": 30 * -28 * MB}]
    assert entries["gather"]["all_launches"]["dram_read"]["causes"] == both
    by_range = {kernel["new"]["label"]: kernel for kernel in compared("--by-nvtx")["kernels"]}
    assert by_range["step"]["dram_read"]["causes"] == both
    assert "+640 MB" in dramlens("diff", "old", "new").stdout


def test_each_runs_caveats_are_told(record, compared, dramlens):
    record("old", COPY, complete=False)
    record("new", COPY)
    caveats = compared()["caveats"]
    assert "cut short" in caveats["old"][0] and caveats["new"] == []
    assert "Old run: A process was cut short" in dramlens("diff", "old", "new").stdout
