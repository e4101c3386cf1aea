"""Child processes, crashes and signals: the status passes through, and the profile survives."""

import os
import re
import signal

import pytest

from checks import assert_measured, assert_same_result, assert_timed, for_jobs, measured_in_every_mode
from jobs import cases, python


def sender(number):
    """SIGKILL goes to the program, as from the kernel's OOM killer; the others go to the command that was typed."""

    def send(process):
        def announced():
            return re.search(r"waiting as pid (\d+)\.", process.output("stderr"))

        if process.wait_until(announced, 20):
            os.kill(int(announced()[1]) if number == signal.SIGKILL else process.child.pid, number)

    return send


ENDINGS = [
    (cases("quick_exit"), 7),
    (cases("aborts"), -signal.SIGABRT),
    (cases("illegal_address"), 3),
    *[
        (cases(number.name, "awaits_signal", drive=sender(number)), -number)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL)
    ],
]


@pytest.mark.parametrize(
    "job, status",
    [
        pytest.param(job, status, id=job.name, marks=() if job.mode == "explain" else pytest.mark.slow)
        for ending, status in ENDINGS
        for job in measured_in_every_mode(ending)
    ],
)
def test_an_abrupt_end_keeps_its_status_and_its_profile(run, job, status):
    profiled = assert_same_result(run, job, status)
    sizes = profiled.fields(job.command[-1])
    assert_timed(profiled, "before_the_end", sizes["launches"])
    assert_measured(profiled.kernel("before_the_end"), job, sizes["bytes"])
    if job.baseline.name == "illegal_address":  # which ends in order, through exit()
        assert "program-fault" in profiled.notices()
    else:
        assert not profiled.report["complete"]
        assert "cut-short" in profiled.notices()


@for_jobs(cases("children", "around_fork", "around_exec").in_every_mode())
def test_fork_and_exec(run, job):
    profiled = assert_same_result(run, job)
    for kernel in ("around_fork", "around_exec", "after_exec"):
        assert_timed(profiled, kernel, profiled.fields(kernel)["launches"])
    assert len(profiled.report["processes"]) == 2, "the child that only forked has no profile"
    assert profiled.report["complete"]


@for_jobs(python("workers").in_every_mode())
def test_python_multiprocessing(run, job):
    profiled = assert_same_result(run, job)
    for method in ("fork", "spawn"):
        assert_timed(profiled, f"in_{method}", profiled.fields(method)["launches"])
