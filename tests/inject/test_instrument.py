"""--mode instrument on the fake Compute Sanitizer: lines, footprints, estimates, and joining a counted run."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from bounds import broken_bounds
from fake_machine import CASES, DRAMLENS, FAKES
from figures import ARRAY, SECTOR, duration_ns

pytestmark = pytest.mark.skipif(
    not (FAKES / "libsanitizer-public.so").exists(), reason="built without the Compute Sanitizer's headers"
)

MODE = ("--mode", "instrument")
SOURCE = Path(__file__).resolve().parents[1] / "fakes/kernels/lines.cu"
THREADS = 64 * 256
WORDS = 4 * THREADS  # what each line of `patterns` asks for
# dense with its one more word, a sector for each thread, 16-byte records, and the table's 32 sectors
PATTERNS_READ = (WORDS + SECTOR) + SECTOR * THREADS + 16 * THREADS + 32 * SECTOR


def line_of(comment):
    (number,) = [n for n, text in enumerate(SOURCE.read_text().splitlines(), 1) if text.endswith(f"// {comment}")]
    return number


def instrument(machine, case, *options, **expected):
    profile = machine.profile(case, *MODE, *options, **expected)
    assert broken_bounds(profile.report) == []
    return profile


def footprint(entry):
    return entry["footprint"]["read"], entry["footprint"]["write"]


def by_tensor(entry):
    return [(tensor.get("argument"), tensor["read"], tensor["write"]) for tensor in entry["footprint"]["tensors"]]


def report(*arguments, form="json"):
    command = [DRAMLENS, "report", *arguments, "--format", form]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout) if form == "json" else done.stdout


def two_runs(machine, case, prints, other_case=None, other_prints=None):
    counted = machine.profile(case, prints=prints)
    machine.output = machine.folder / "lines"
    return counted, instrument(machine, other_case or case, prints=other_prints or prints)


def test_each_line_has_its_bytes_its_tensor_and_its_pattern(machine):
    entry = instrument(machine, "patterns", prints="out: 11").kernel("patterns")
    found = [
        (
            line["line"],
            line["requested_read"] + line["requested_write"],
            line["sector_read"] + line["sector_write"],
            line["tensors"][0][:10],
            {name: value for name, value in line.get("pattern", {}).items() if name != "text"},
        )
        for line in entry["lines"]
    ]
    # A warp's 32 triangular numbers are all different modulo 32.
    assert sorted(found[:2], key=lambda line: line[0]) == [
        (line_of("strided"), WORDS, 8 * WORDS, "argument 1", {"id": "strided", "stride": 128}),
        (line_of("scattered"), WORDS, 8 * WORDS, "argument 3", {"id": "scattered"}),
    ]
    assert found[2:] == [
        (line_of("the field"), WORDS, 4 * WORDS, "argument 2", {"id": "strided", "stride": 16}),
        (line_of("shifted"), WORDS, 1.25 * WORDS, "argument 0", {"id": "misaligned", "offset": 4}),
        (line_of("dense"), WORDS, WORDS, "argument 0", {}),
        (line_of("the store"), WORDS, WORDS, "argument 4", {}),
    ]
    assert all(Path(line["file"]).samefile(SOURCE) for line in entry["lines"])
    assert entry["lines"][2]["inlined_at"] == [f"lines.cu:{line_of('the call')}"]
    assert "one 4-byte field of a 16-byte struct" in entry["lines"][2]["pattern"]["text"]
    assert footprint(entry) == (PATTERNS_READ, WORDS)


def test_waste_is_a_finding_that_names_its_line(machine):
    profile = instrument(machine, "patterns 2", prints="out: 11")
    (finding,) = profile.kernel("patterns")["findings"]
    assert (finding["id"], finding["actionable"]) == ("uncoalesced", True)
    assert finding["total_bytes"] == 2 * (PATTERNS_READ - 5 * WORDS)
    assert f"The worst is lines.cu:{line_of('strided')}, on argument 1" in finding["text"]
    assert "sum += columns[32 * i];" in report(profile.folder, form="text")
    assert "columns[32" not in report(profile.folder, "--source", "off", form="text")


def test_without_a_line_table_bytes_are_by_instruction(machine):
    add = instrument(machine, "add", prints="sum: 5").kernel("add")
    assert [(line["sector_read"], line["sector_write"]) for line in add["lines"]] == [(2 * ARRAY, 0), (0, ARRAY)]
    assert all("instruction" in line and "line" not in line for line in add["lines"])
    assert "-lineinfo" in add["footprint"]["notes"][0]
    assert by_tensor(add) == [(0, ARRAY, 0), (1, ARRAY, 0), (2, 0, ARRAY)]
    assert add["findings"] == []


def test_a_long_run_has_few_patched_launches_and_the_others_times(machine):
    profile = instrument(machine, "bump 1000", prints="data: 1000", quirks="no-permission")
    bump = profile.kernel("bump")
    # Six up to the 64th, and 1.25 to the 13th is over 1000 / 64. Uneven times move the points a little.
    assert bump["launches"] == 1000 and 3 < bump["footprint"]["launches"] < 25
    assert (bump["total_read"], bump["total_write"]) == (1000 * ARRAY, 1000 * ARRAY)
    assert {bump["basis"]["total_read"], bump["cold"]["basis"]["dram_read"]} == {"estimated"}
    assert bump["footprint"]["basis"]["read"] == "measured"
    assert "dram_read" not in bump["live"]
    # The host's delay between the first event and the launch is in it.
    assert bump["min_ns"] >= 0.99 * duration_ns(2 * ARRAY)
    (copy,) = profile.transfers("copy-to-host")
    assert (copy["total_read"], copy["total_write"]) == (ARRAY, 0)


def assert_total(profile, expected):
    entry = profile.kernel("bump_described")
    for figure in ("total_read", "total_write"):
        assert entry[figure] == pytest.approx(expected, rel=0.03)
        assert abs(entry[figure] - expected) <= entry["noise"][figure]


def test_the_total_of_a_kernel_that_grows_is_its_sum(machine):
    profile = instrument(machine, "growing 150", prints="data: 150", quirks="slow-memory")
    assert_total(profile, sum(ARRAY + 4096 * launch for launch in range(150)))


@pytest.mark.parametrize("before, after", [(ARRAY // 16, ARRAY), (ARRAY, ARRAY // 16)])
def test_the_total_of_a_kernel_whose_data_changes_late_is_its_sum(machine, before, after):
    case = f"resized 200 {before // 4} 80 {after // 4}"
    profile = instrument(machine, case, prints="data: 200", quirks="slow-memory")
    assert_total(profile, 80 * before + 120 * after)


def test_a_change_after_the_last_patch_is_in_the_noise_and_is_told(machine):
    profile = instrument(machine, f"resized 12 {ARRAY // 4} 7 {4 * ARRAY}", prints="data: 12", quirks="slow-memory")
    entry = profile.kernel("bump_described")
    assert "That may be off by" in " ".join(profile.report["verdict"])
    assert entry["total_read"] + entry["noise"]["total_read"] >= (7 + 5 * 16) * ARRAY
    assert any("launches lasted far longer" in note for note in entry["footprint"]["notes"])


def test_a_step_that_is_a_graph_has_the_bytes_of_its_nodes(machine):
    report = instrument(machine, "graph_after_warm_up 40", prints="other: 7").report
    assert (report["steps"]["dram_read"], report["steps"]["dram_write"]) == pytest.approx((ARRAY, 2 * ARRAY))
    assert sum(site["total_ns"] for site in report["sites"]) >= 0.99 * 40 * duration_ns(3 * ARRAY)


@pytest.mark.parametrize("patched", [0, 1])
def test_a_step_has_no_bytes_if_a_node_of_its_graph_has_none(machine, patched):
    profile = instrument(machine, f"graph_after_warm_up 40 {patched}", prints="other: 7")
    assert "never counted" in profile.report["steps"]["missing"]["dram_read"]
    assert "A step moves" not in report(profile.folder, form="text")


def test_distant_addresses_do_not_alias(machine):
    assert footprint(instrument(machine, "far_apart", prints="sum: 3").kernel("add")) == (2 * ARRAY, ARRAY)


def test_host_memory_is_in_the_footprint_and_not_in_dram(machine):
    add = instrument(machine, "add_from_host", prints="sum: 3").kernel("add")
    assert footprint(add) == (2 * ARRAY, ARRAY)
    assert add["cold"]["dram_read"] == ARRAY
    assert [tensor["read"] for tensor in add["footprint"]["tensors"] if tensor["remote"]] == [ARRAY]


def test_tma_is_estimated_from_its_map(machine):
    entry = instrument(machine, "tensor_map", prints="out: 7").kernel("load_tile")
    assert footprint(entry) == (ARRAY / 2, 128)
    assert entry["footprint"]["basis"]["read"] == "estimated"
    assert "TMA" in entry["footprint"]["notes"][0]


def test_tma_without_a_known_map_has_no_footprint(machine):
    entry = instrument(machine, "tensor_map 1 0", prints="out: 7").kernel("load_tile")
    assert "TMA" in entry["footprint"]["missing"]["read"]
    assert (entry["cold"]["dram_read"], entry["cold"]["basis"]["dram_read"]) == (ARRAY, "estimated")


def test_sizes_of_one_kernel_are_kept_apart(machine):
    profile = instrument(machine, "two_sizes 3", prints=["small: 3", "large: 3"])
    assert sorted(entry["total_read"] for entry in profile.kernels("bump")) == [3 * ARRAY, 24 * ARRAY]


def test_filters_choose_what_is_patched(machine):
    profile = instrument(machine, "pipeline 4", "-k", "add", prints=f"total: {sum(range(11, 15))}")
    (add,) = profile.kernels()
    assert (add["launches"], by_tensor(add)) == (4, [(0, ARRAY, ARRAY), (1, ARRAY, 0)])


def test_steps_are_found(machine):
    steps = instrument(machine, "pipeline 40", prints=f"total: {sum(range(11, 51))}").report["steps"]
    assert (steps["count"], steps["dram_read"], steps["dram_write"]) == pytest.approx((40, 3 * ARRAY, 2 * ARRAY))


def test_a_counted_run_is_joined_and_nothing_counts_twice(machine):
    counted, instrumented = two_runs(machine, "patterns 2", "out: 11")
    (alone,) = [each for each in counted.kernel("patterns")["findings"] if each["id"] == "uncoalesced"]
    assert f"`dramlens run --mode instrument -o dramlens-lines -- {CASES} patterns 2`" in alone["next_step"]
    for folders in ((counted.folder, instrumented.folder), (instrumented.folder, counted.folder)):
        joined = report(*folders)
        (entry,) = joined["kernels"]
        assert (entry["launches"], len(joined["processes"])) == (2, 1)
        assert joined["total_read"] == counted.report["total_read"]
        assert footprint(entry) == (PATTERNS_READ, WORDS)
        assert entry["footprint"]["times_read"] == pytest.approx(entry["cold"]["dram_read"] / PATTERNS_READ)
        assert "reads each byte 1.0 times" in " ".join(entry["explanation"])
        (finding,) = [each for each in entry["findings"] if each["id"] == "uncoalesced"]
        assert f"lines.cu:{line_of('strided')}" in finding["text"] and "--mode instrument" not in finding["text"]


def test_a_run_of_another_size_is_not_joined(machine):
    counted, instrumented = two_runs(machine, "add 1 262144", "sum: 5", "add")
    joined = report(counted.folder, instrumented.folder)
    assert "footprint" not in joined["kernels"][0]
    assert [notice["id"] for notice in joined["notices"]] == ["nothing-joined"]


def test_without_the_library_one_message_says_how_to_get_it(machine):
    machine.variables["DRAMLENS_SANITIZER_DIR"] = machine.folder
    profile = machine.profile("add", *MODE, prints="sum: 5", notices={"no-sanitizer"})
    assert "cuda-sanitizer-api" in profile.notices()["no-sanitizer"]


def test_the_library_is_found_in_the_toolkit(machine):
    (machine.folder / "compute-sanitizer").mkdir()
    shutil.copy(FAKES / "libsanitizer-public.so", machine.folder / "compute-sanitizer")
    machine.variables = {"DRAMLENS_SANITIZER_DIR": "", "CUDA_HOME": machine.folder}
    assert footprint(instrument(machine, "add", prints="sum: 5").kernel("add")) == (2 * ARRAY, ARRAY)


def test_another_tool_is_named(machine):
    profile = machine.profile("add", *MODE, prints="sum: 5", quirks="other-subscriber", notices={"sanitizer-error"})
    assert "other profilers" in profile.notices()["sanitizer-error"]


@pytest.mark.parametrize(
    "options, quirks, reason", [((), "unpatchable", "NOT_SUPPORTED"), (("--study-budget", "0"), "", "--study-budget")]
)
def test_a_kernel_that_is_not_patched_says_why(machine, options, quirks, reason):
    bump = instrument(machine, "bump 5", *options, prints="data: 5", quirks=quirks).kernel("bump")
    assert reason in bump["missing"]["total_read"]
    assert bump["launches"] == 5 and bump["total_ns"] > 0 and "footprint" not in bump


@pytest.mark.threaded
@pytest.mark.parametrize(
    "case, prints",
    [
        ("kernel_awaits_kernel", ["seen: 1"]),
        ("kernel_awaits_host", ["seen: 1", "data: 1"]),
        ("stream_awaits_value", ["data: 1"]),
        ("stream_awaits_host", ["gate: opened", "data: 1"]),
        ("destroyed_stream_awaits_host", ["data: 1", "gate: opened"]),
        ("freed_beside_waiting_work", ["data: 1", "gate: opened"]),
    ],
)
def test_work_that_waits_for_a_later_call_is_not_waited_for(machine, case, prints):
    assert instrument(machine, case, prints=prints).launches() > 0


def test_a_thread_with_a_small_stack_is_patched(machine):
    assert "footprint" in instrument(machine, "thread_with_small_stack", prints="data: 1").kernel("bump")


def test_a_launch_that_outlasts_the_duration_is_read(machine):
    entry = instrument(machine, "long_kernel 1 1500", "--duration", "700ms", prints="seen: 0").kernel("await_flag")
    assert footprint(entry) == (SECTOR, SECTOR)


@pytest.mark.threaded
@pytest.mark.parametrize("seed", range(12))
def test_a_generated_program(machine, seed):
    profile = machine.profile(f"generated {seed}", *MODE, prints="wrong: 0", may_notice={"shared-gpu"})
    assert profile.launches("fill") > 0
