"""The pytest fixture `dram`, in a user's tests on the fake GPU."""

import re
import sys

import pytest

USERS_TESTS = """
import fake_torch as torch
import pytest

@pytest.mark.parametrize("name, arrays", [("read", 2), ("write", 1), ("max_read", 3),
                                          ("read", 3), ("write", 0.9), ("max_read", 1)])
def test_add(dram, name, arrays):
    a, b = torch.ones(2**16), torch.ones(2**16)
    dram.assert_bytes(lambda: a + b, **{name: arrays * 2**18})
"""


@pytest.fixture
def users_tests(fake_gpu, machine):
    (machine.folder / "test_user.py").write_text(USERS_TESTS)
    command = [sys.executable, "-m", "pytest", "-p", "dramlens.pytest_plugin", "-rs", "-q", "test_user.py"]
    return lambda quirks="", **variables: machine.execute(
        command, quirks, {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": 1, **variables}
    ).stdout


def test_wrong_bytes_fail_with_both_figures(users_tests):
    output = users_tests()
    assert output.startswith("...FFF")
    assert re.findall(r"^E +AssertionError: the call (.*)", output, re.M) == [
        "read 524,288 B, not 786,432 B",
        "wrote 262,144 B, not 235,930 B",
        "read 524,288 B, more than 262,144 B",
    ]


@pytest.mark.parametrize(
    "quirks, variables, reason", [("no-permission", {}, "may not read"), ("", {"CUDA_VISIBLE_DEVICES": ""}, "no GPU")]
)
def test_without_counters_the_tests_are_skipped_with_the_reason(users_tests, quirks, variables, reason):
    output = users_tests(quirks, **variables)
    assert "6 skipped" in output and reason in output
