"""What an opportunity promises, against a run of the changed program. And programs that must get no opportunity."""

import pytest

from checks import assert_adamw_reads_each_momentum, assert_near, for_jobs, near
from jobs import SAMPLES, Job, cases, python

pytestmark = pytest.mark.slow

# In arrays of n floats, a step.
SAVED_BY_SAMPLES = {"fuse": 2, "copy": 2, "upcast": 4, "unread": 1, "mostly_unchanged": 2 * 63 / 64}


def sample(name):
    return cases(f"opportunities-{name}", name, program=SAMPLES / "opportunities").only_under("explain")


def solver(*arguments):
    job = Job("-".join(["solver", *arguments]), (SAMPLES / "conjugate_gradient", "20", *arguments))
    return job.only_under("explain")


def forms(script, *arguments):
    return [python(script, *arguments, form).only_under("explain") for form in ("plain", "fixed")]


def pair(name, job, twin, rule):
    return pytest.param(job, twin, rule, id=name)


SAMPLE_PAIRS = [pair(name, sample(name), sample(f"{name}_fixed"), name.replace("_", "-")) for name in SAVED_BY_SAMPLES]
PROGRAM_PAIRS = [
    pair("gelu", *forms("wasteful", "gelu"), "fuse"),
    pair("logits", *forms("wasteful", "upcast"), "upcast"),
    pair("gqa", *forms("wasteful", "repeat"), "copy"),
    pair("zeros", *forms("wasteful", "zeros"), "unread"),
    pair("kv-cache", *forms("wasteful", "cache"), "copy"),
    pair("adamw", *forms("wasteful", "optimizer"), "fuse"),
    pair("cupy", *forms("cupy_pair"), "fuse"),
    pair("jax", *forms("jax_pair"), "fuse"),
]


def assert_kept(promises, before, after):
    saved = {name: before["steps"][name] - after["steps"][name] for name in ("dram_read", "dram_write", "gpu_ns")}
    for promise in promises:
        print(promise["text"])
    promised_ns = [promise["step_ns"] for promise in promises]
    is_time_right = None in promised_ns or near("ns a step", sum(promised_ns), saved["gpu_ns"], 0.35)
    promised_bytes = sum(promise["step_bytes"] for promise in promises)
    assert_near("bytes a step", promised_bytes, saved["dram_read"] + saved["dram_write"], 0.2)
    assert is_time_right


def opportunities_of(report, rule):
    assert report["opportunities"], report["verdict"]
    assert report["opportunities"][0]["id"] == rule, report["opportunities"][0]["text"]
    return [each for each in report["opportunities"] if each["id"] == rule]


def ids_in(report):
    assert "steps" in report, report["verdict"]
    return [each["id"] for each in report["opportunities"]]


@pytest.mark.parametrize("job, twin, rule", SAMPLE_PAIRS + PROGRAM_PAIRS)
def test_the_promise_is_what_the_twin_saves(run, job, twin, rule):
    before, after = run(job).report, run(twin).report
    assert_kept(opportunities_of(before, rule), before, after)
    assert rule not in ids_in(after)


@pytest.mark.parametrize("name", SAVED_BY_SAMPLES)
def test_a_sample_is_promised_its_arithmetic_and_its_twin_has_its_result(run, name):
    profiled = run(sample(name))
    assert profiled.line(name) == run(sample(f"{name}_fixed")).line(f"{name}_fixed")
    best = opportunities_of(profiled.report, name.replace("_", "-"))[0]
    assert_near("bytes a step", best["step_bytes"], SAVED_BY_SAMPLES[name] * 4 * profiled.fields(name)["n"], 0.1)


@pytest.mark.parametrize("job, times", list(zip(forms("wasteful", "optimizer"), (2, 1))), ids=["foreach", "fused"])
def test_a_tensor_that_spans_an_optimizers_launches_has_its_own_bytes(run, job, times):
    assert_adamw_reads_each_momentum(run(job).report, run(job).fields("wasteful")["steps"], times)


@pytest.mark.parametrize("job, twin", [pytest.param(solver(), solver("fused"), id="solver")])
def test_a_solver_saves_what_all_of_its_chains_promise(run, job, twin):
    before, after = run(job).report, run(twin).report
    assert_kept(opportunities_of(before, "fuse"), before, after)
    assert "fuse" not in ids_in(after)


@pytest.mark.parametrize(
    "job, twin", [[python("models", name, 16, timeout=180).only_under("explain") for name in ("gpt2", "gpt2-fused")]]
)
def test_gpt2_is_told_to_fuse_its_gelu(run, job, twin):
    before, after = run(job).report, run(twin).report
    best = opportunities_of(before, "fuse")[0]
    assert "activations.py" in best["text"]
    assert_kept([best], before, after)
    assert not [each for each in after["opportunities"] if each["id"] == "fuse" and "activations.py" in each["text"]]


@for_jobs([python("wasteful", case, "plain").only_under("explain") for case in ("gemm", "attention", "stream")])
def test_work_that_wastes_nothing_gets_no_opportunity(run, job):
    assert ids_in(run(job).report) == []
