"""The wheel and the Python API, in a fresh environment outside the checkout. It borrows PyTorch and CUPTI."""

import importlib.util
import json
import os
import re
import site
import subprocess
import sys

import pytest

from jobs import BUILD, HERE, SAMPLES
from runner import gpu_name

SOURCE = HERE.parents[1]
ARRAY = 256 * 2**20

needs_torch = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="no PyTorch")


class Environment:
    def __init__(self, folder, requirement):
        self.folder = folder
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        (next(folder.glob("lib/python*/site-packages")) / "outer.pth").write_text("\n".join(site.getsitepackages()))
        self.run("pip", "install", "--no-index", "--no-build-isolation", requirement, timeout=1200)

    def run(self, program, *arguments, timeout=300):
        env = {name: value for name, value in os.environ.items() if not name.startswith("DRAMLENS_")}
        env["PATH"] = f"{self.folder}/bin:{env['PATH']}"
        command = [self.folder / "bin" / program, *map(str, arguments)]
        done = subprocess.run(command, cwd=self.folder, env=env, text=True, capture_output=True, timeout=timeout)
        if missing := re.search(r"Could not find \w+ using the following files: (\S+)", done.stderr):
            pytest.skip(f"a build from source needs {missing[1]}")
        assert done.returncode == 0, done.stderr
        return done.stdout

    def report_on(self, *command):
        self.run("dramlens", "run", "--", *command)
        assert (self.folder / "dramlens-out/report.html").exists()
        return json.loads(self.run("dramlens", "report", "dramlens-out", "--format", "json"))


@pytest.fixture(scope="module", autouse=True)
def gpu():
    if os.environ.get("DRAMLENS_TEST_REJUDGE") or not gpu_name():
        pytest.skip("no NVIDIA GPU, or only kept runs are judged")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    wheels = [*BUILD.glob("*.whl"), *SOURCE.glob("build-release/packages/*.whl")]
    if not wheels:
        pytest.skip("no wheel: `./dev release` and `./dev gpu-bundle` make one")
    return Environment(tmp_path_factory.mktemp("wheel"), wheels[0])


@pytest.fixture(scope="module")
def facts(wheel):
    return json.loads(wheel.run("python", HERE / "programs/python/measure_calls.py", ARRAY))


@needs_torch
def test_the_wheel_profiles_a_training_script(wheel):
    report = wheel.report_on("python", HERE / "programs/python/models.py", "resnet", 20)
    assert report["complete"] and report["total_read"] > 0 and report["kernels"][0]["ledger"]["read"]


@needs_torch
def test_a_call_agrees_with_arithmetic_each_time(facts):
    print(facts["calls"], facts["small"])
    for call in facts["calls"]:
        assert (call["read"], call["write"]) == pytest.approx((2 * ARRAY, ARRAY), rel=0.01) and call["right"]
    assert facts["small"]["cold"] == pytest.approx(2**20, rel=0.05) and facts["small"]["warm"] < 2**20 / 10


@needs_torch
def test_measuring_is_quick_and_leaves_launches_as_fast_as_before(facts):
    first, *later = (call["s"] for call in facts["calls"])
    print(first, later, facts["launch_s_before"], facts["launch_s_after"])
    assert first < 3 and max(later) < 1
    assert facts["launch_s_after"] < 1.1 * facts["launch_s_before"]


@needs_torch
def test_a_graph_and_another_thread_go_on_through_many_uses(facts):
    on_gpu, launched = facts["other_thread"]
    assert facts["replays"] == 8 and on_gpu == launched > 0


@needs_torch
def test_torch_profiler_works_afterwards_and_is_named_meanwhile(facts):
    assert any("elementwise_kernel" in name for name in facts["seen_by_torch"])
    assert "torch.profiler" in facts["refusal"]


@needs_torch
def test_the_example_notebook_runs(wheel):
    runner = SOURCE / "tests/python/programs/run_notebook.py"
    *_, ledger = json.loads(wheel.run("python", runner, SOURCE / "python/examples/vector_add.ipynb"))
    assert (ledger[0]["cause"], ledger[0]["bytes"]) == ("requested", 4 * 2**20)


@pytest.mark.slow
def test_a_package_from_a_git_url_profiles_vec_add(tmp_path):
    if not (SOURCE / ".git").exists() or not importlib.util.find_spec("scikit_build_core"):
        pytest.skip("it needs a git checkout, scikit-build-core, and all that a build from source does")
    (kernel,) = Environment(tmp_path, f"git+{SOURCE.as_uri()}").report_on(SAMPLES / "vec_add", 2**24)["kernels"]
    assert kernel["cold"]["dram_read"] == pytest.approx(2 * 4 * 2**24, rel=0.01)
