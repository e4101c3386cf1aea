"""The fakes stop a tool that makes one of the mistakes that they are there to catch."""

import signal

import pytest

from fake_machine import CARELESS_TOOL, CASES


def run_careless_tool(machine, case, mistake):
    variables = {"CUDA_INJECTION64_PATH": CARELESS_TOOL, "CARELESS_MISTAKE": mistake}
    return machine.execute([CASES, case], variables=variables)


@pytest.mark.parametrize(
    "case, mistake, complaint",
    [
        ("kernel_awaits_host", "pop", "barrier (cuptiRangeProfilerPopRange) beside the program's outstanding work"),
        ("kernel_awaits_host", "stop", "barrier (cuptiRangeProfilerStop) beside the program's outstanding work"),
        ("kernel_awaits_host", "synchronize", "barrier (cuCtxSynchronize) beside the program's outstanding work"),
        ("bump", "use-after-free", "the tool touched unallocated memory"),
        ("graph_child", "query", "a stream capture was spoilt by cuStreamQuery"),
        ("graph_child", "pop", "a stream capture was spoilt by cuptiRangeProfilerPopRange"),
        ("bump", "start-at-exit", "after exit had destroyed CUPTI's static objects"),
    ],
)
def test_a_mistake_ends_the_process(machine, case, mistake, complaint):
    done = run_careless_tool(machine, case, mistake)
    assert done.returncode == -signal.SIGABRT
    assert complaint in done.stderr


@pytest.mark.parametrize("case", ["kernel_awaits_host", "bump", "graph_child"])
def test_the_same_tool_passes_without_its_mistake(machine, case):
    done = run_careless_tool(machine, case, "")
    assert (done.returncode, done.stderr, done.stdout.splitlines()[-1]) == (0, "", "data: 1")


def test_a_misspelt_quirk_is_not_ignored(machine):
    assert "unknown quirk 'no-permision'" in machine.execute([CASES, "bump"], "no-permision").stderr
