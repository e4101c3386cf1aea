"""The recording of GPT-2's training with AdamW. Expected bytes follow from the model's sizes and PyTorch's source."""

import json
import sqlite3
import subprocess
import tarfile

import pytest

from test_bounds import TESTS, broken_bounds

STEPS, TOKENS = 60, 8 * 1024
WIDTH, LAYERS, WORDS, POSITIONS = 768, 12, 50257, 1024
PARAMETER_BYTES = 4 * (WIDTH * (WORDS + POSITIONS + 2) + LAYERS * (12 * WIDTH**2 + 13 * WIDTH))
TABLE = 4 * WIDTH * WORDS
# The share of the embedding, whose two gradients are added up.
TIED = TABLE / PARAMETER_BYTES
# Reads and writes in a step. Autocast reads the weights, backward writes the gradients, and the rest is AdamW's.
PASSES = {"": (3, 2), ".grad": (2 + TIED, 1 + TIED), ".exp_avg": (2, 1), ".exp_avg_sq": (3, 2)}


def unpack(folder):
    with tarfile.open(TESTS / "recordings" / "gpt2.tar.xz") as archive:
        archive.extractall(folder)
    return next(folder.rglob("*.dramlens"))


@pytest.fixture(scope="module")
def report(dramlens_path, tmp_path_factory):
    file = unpack(tmp_path_factory.mktemp("recording"))
    return json.loads(subprocess.check_output([dramlens_path, "report", file, "--format", "json"]))


def kept_for(report, suffix):
    parameters = {tensor["name"] + suffix for tensor in report["tensors"] if tensor["role"] == "parameter"}
    return [tensor for tensor in report["tensors"] if tensor["name"] in parameters]


def short_name(report, site):
    return report["kernels"][site["kernels"][0]]["short_name"]


def is_lookup_of_words(report, site):
    return "gather" in short_name(report, site) and report["frames"][site["module"]]["name"] == "transformer.wte"


def test_it_keeps_the_bounds(report):
    assert broken_bounds(report) == []


@pytest.mark.parametrize("suffix", PASSES)
def test_weights_and_their_state_move_as_often_as_they_are_passed_over(report, suffix):
    moved = [sum(tensor[key] for tensor in kept_for(report, suffix)) for key in ("dram_read", "dram_write")]
    reads, writes = PASSES[suffix]
    assert moved[0] / STEPS / PARAMETER_BYTES == pytest.approx(reads, rel=0.03)
    assert moved[1] / STEPS / PARAMETER_BYTES == pytest.approx(writes, rel=0.1)


@pytest.mark.parametrize("suffix", [".exp_avg", ".exp_avg_sq"])
def test_each_tensor_of_a_list_has_its_own_bytes(report, suffix):
    tensors = kept_for(report, suffix)
    assert sum(tensor["bytes"] for tensor in tensors) == PARAMETER_BYTES
    for tensor in tensors:
        assert tensor["dram_read"] / STEPS == pytest.approx(PASSES[suffix][0] * tensor["bytes"], rel=0.05)


@pytest.mark.parametrize("launches", [4, 24, 31, 52])
def test_a_call_whose_later_pointers_are_missing_does_not_load_its_first_tensors(dramlens, tmp_path, launches):
    file = unpack(tmp_path)
    with sqlite3.connect(file) as profile:
        of_optimizer = "SELECT sequence FROM launch JOIN shape ON id = shape WHERE name LIKE '%multi_tensor%'"
        last = sorted(profile.execute(of_optimizer))[launches - 1]
        profile.execute("DELETE FROM access WHERE sequence > ?", last)
    report = json.loads(dramlens("report", file, "--format", "json").stdout)
    # Three passes at most, and the rows that the embedding looks up.
    most = max(tensor["dram_read"] for tensor in report["tensors"] if ".wte.weight" in tensor["name"])
    assert 1 < most / STEPS / TABLE < 3.2
    assert "Waste between kernels was not looked for" in " ".join(report["verdict"])


def test_a_sum_of_two_types_reads_neither_input_more_than_once(report):
    sums = [site for site in report["sites"] if site.get("phase") == "forward" and site["kernels"]]
    sums = [site for site in sums if "unrolled_elementwise_kernel<CUDAFunctor_add" in short_name(report, site)]
    assert len(sums) == 3 * LAYERS  # two residual sums, and one inside the GELU
    for site in sums:
        for part in site["tensors"]:
            assert part["dram_read"] / STEPS < 1.05 * report["tensors"][part["tensor"]]["bytes"]


def test_one_grid_initialises_each_weight_at_its_own_size(report):
    sites = [site for site in report["sites"] if site["kernels"] and "distribution" in short_name(report, site)]
    parts = [(part, report["tensors"][part["tensor"]]) for site in sites for part in site["tensors"]]
    times = [part["dram_write"] / tensor["bytes"] for part, tensor in parts if tensor["role"] == "parameter"]
    assert len(times) > 4 * LAYERS and max(times) < 1.5


def test_the_embeddings_rows_are_read_from_its_table(report):
    (site,) = [site for site in report["sites"] if site["kernels"] and is_lookup_of_words(report, site)]
    reads = {report["tensors"][part["tensor"]]["name"]: part["dram_read"] for part in site["tensors"]}
    distinct_words = WORDS * (1 - (1 - 1 / WORDS) ** TOKENS)
    assert reads["transformer.wte.weight"] / STEPS == pytest.approx(4 * WIDTH * distinct_words, rel=0.03)


def test_a_fused_gelu_is_promised_all_but_its_own_input_and_output(report):
    # Bytes an element, under autocast: 76 forward and 118 backward, where a fused operator has 4 and 6.
    saved = (76 + 118 - 4 - 6) * LAYERS * TOKENS * 4 * WIDTH
    assert "not looked for" not in " ".join(report["verdict"])
    assert "F.gelu" in report["opportunities"][0]["next_step"]
    assert report["opportunities"][0]["step_bytes"] == pytest.approx(saved, rel=0.01)


def test_a_fused_optimizer_is_promised_13_of_its_20_passes(report):
    (optimizer,) = [each for each in report["opportunities"] if "fused=True" in each["next_step"]]
    assert optimizer["step_bytes"] == pytest.approx(13 * PARAMETER_BYTES, rel=0.03)
