"""dramlens metrics, which needs CUPTI but no GPU."""

import re

import pytest

NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


@pytest.fixture
def listed(dramlens, build_dir):
    if not (build_dir / "collectors").exists():
        pytest.skip("built without CUDA")
    return lambda *arguments: dict(line.split(None, 1) for line in dramlens("metrics", *arguments).stdout.splitlines())


def test_a_chip_has_its_own_spelling(listed):
    assert "bytes" in listed("--chip", "gh100", "dram")["dram__bytes_read.sum"]
    assert "dram__bytes_op_read.sum" not in listed("--chip", "GH100", "dram")


def test_every_word_must_match(listed):
    names = listed("--chip", "GH100", "DRAM__bytes", "write")
    assert {"dram__bytes_write.sum", "dram_write_bytes"} <= set(names)
    assert "dram__bytes_read.sum" not in names


def test_a_whole_name_shows_its_suffixes(listed):
    assert "dram__bytes_read.sum.per_second" in listed("--chip", "GH100", "dram__bytes_read")
    assert "dram__bytes_read.sum.per_second" not in listed("--chip", "GH100", "dram__bytes_rea")


@pytest.mark.parametrize("chip", ["TU104", "GA100", "AD102", "GH100"])
def test_each_nvprof_name_stands_for_metrics_that_cupti_has(listed, chip):
    metrics = listed("--chip", chip)
    formulas = " ".join(text for text in metrics.values() if text.startswith("nvprof's"))
    needed = set(re.findall(r"(\w+__\w+)\.", formulas))
    assert needed and needed - {name.split(".")[0] for name in metrics} == set()


def test_an_unknown_chip_gets_the_choices(dramlens, listed):
    assert "GH100" in dramlens("metrics", "--chip", "H100", status=2).stderr


def test_without_a_gpu_nvprofs_names_are_still_listed(dramlens):
    result = dramlens("metrics", "flop_count_sp", env=NO_GPU)
    assert "2 x smsp__sass_thread_inst_executed_op_ffma_pred_on.sum" in result.stdout
    assert "only nvprof's names" in result.stderr


def test_no_match_is_status_1(dramlens):
    assert dramlens("metrics", "porridge", env=NO_GPU, status=1).stdout == ""


def test_a_cupti_that_crashes_without_a_driver_does_not_take_the_command_with_it(dramlens, build_dir, tmp_path):
    fakes = build_dir / "tests" / "fakes"
    if not (fakes / "libcupti.so.13").exists():
        pytest.skip("built without the fake GPU")
    env = {"LD_LIBRARY_PATH": str(fakes), "LD_PRELOAD": str(fakes / "libcupti.so.13")}
    env |= {"FAKE_GPU": "stub-driver", "FAKE_GPU_FOLDER": str(tmp_path)}
    done = dramlens("metrics", "--chip", "GH100", "dram__bytes", env=env, status=None)
    # The toolkit's own copy is tried next.
    assert done.returncode in (0, 2), done.stderr
    assert "dram__bytes_read" in done.stdout or "crashes without a working NVIDIA driver" in done.stderr
