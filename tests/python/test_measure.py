"""measure() and profile() in a Python process that has already used the fake GPU. Its L2 is 64 KiB."""

import json
import sys

import pytest

pytestmark = pytest.mark.usefixtures("fake_gpu")


def test_a_call_is_measured_cold_and_warm_again_and_again(script):
    script(
        """
        a, b, small = torch.ones(2**16), torch.ones(2**16), torch.ones(2**10)
        for _ in range(2):
            cold = dramlens.measure(lambda: a + b + b)
            assert (cold.dram_read, cold.dram_write, cold.result.item()) == (4 * 2**18, 2 * 2**18, 3)
            assert [(kernel.name, kernel.launches) for kernel in cold.kernels] == [("add", 2)]
            assert dramlens.measure(lambda: small + small).dram_read == 2**12
            warm = dramlens.measure(lambda: small + small, cache="warm")
            assert (warm.dram_read, warm.kernels[0].launches) == (0, 1)
        assert repr(cold).startswith("One cold call read 1.05 MB from DRAM and wrote 524 kB")
        assert "<td>add</td><td>2</td><td>1.05 MB</td>" in cold._repr_html_()
        """
    )


def test_launches_of_one_shape_that_read_other_amounts_are_added_up(script):
    script(
        """
        a = torch.ones(2**18)
        assert dramlens.measure(lambda: a + a + a).dram_read == (1 + 2) * 2**20
        """
    )


def test_cuda_may_start_inside_the_call(script):
    script("assert dramlens.measure(lambda: torch.ones(2**16)).dram_write == 2**18")


def test_between_uses_nothing_is_held(script, tmp_path):
    script(
        """
        import ctypes, fcntl, os

        def holdings():
            free, total = ctypes.c_size_t(), ctypes.c_size_t()
            torch.call("cuMemGetInfo_v2", ctypes.byref(free), ctypes.byref(total))
            return free.value, len(os.listdir("/proc/self/task")), len(os.listdir("/proc/self/fd"))

        def take_counters():
            with open("counters-0") as claim:
                fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)

        a = torch.ones(2**16)
        (a + a).item()
        before = holdings()
        with dramlens.profile(), pytest.raises(BlockingIOError):
            take_counters()
        for _ in range(3):
            dramlens.measure(lambda: a + a)
            assert holdings() == before
            take_counters()
            with torch.profiler():
                pass
        """
    )
    assert not list((tmp_path / "tmp").iterdir())


def test_another_tool_is_named_and_can_be_waited_out(script):
    script(
        """
        a = torch.ones(2**16)
        with torch.profiler(), pytest.raises(dramlens.CountersUnavailable, match="ncu.*torch.profiler.*TEARDOWN"):
            dramlens.measure(pytest.fail)
        assert dramlens.measure(lambda: a + a).dram_write == 2**18
        """
    )


@pytest.mark.parametrize("first", ["torch.ones(8)", ""], ids=["after CUDA", "before CUDA"])
def test_a_lack_of_permission_is_raised(script, first):
    script(
        f"""
        {first}
        with pytest.raises(dramlens.CountersUnavailable, match="may not read"):
            dramlens.measure(lambda: torch.ones(8))
        """,
        quirks="no-permission",
    )


def test_a_process_under_dramlens_run_is_told_so(script, site):
    script(
        """
        with pytest.raises(dramlens.CountersUnavailable, match="already profiles"):
            dramlens.measure(pytest.fail)
        """,
        CUDA_INJECTION64_PATH=site / "dramlens/lib/libdramlens.so",
    )


def test_misuse_is_named_and_spoils_no_later_use(script):
    script(
        """
        a = torch.ones(2**16)
        with pytest.raises(ZeroDivisionError):
            dramlens.measure(lambda: (a + a, 1 / 0))
        with pytest.raises(dramlens.NotCounted, match="nothing on a GPU"):
            dramlens.measure(lambda: 1 + 1)
        with pytest.raises(ValueError, match="'hot'"):
            dramlens.measure(pytest.fail, cache="hot")
        with pytest.raises(ValueError, match="regular expression"), dramlens.profile(kernel_name="regex:("):
            pass
        with dramlens.profile(mode="cold") as run:
            with pytest.raises(dramlens.Error, match="nested"):
                dramlens.measure(pytest.fail)
            with pytest.raises(dramlens.Error, match="after its"):
                run.report
            a + a
        assert run.report.total_write == 2**18
        """
    )


def test_a_block_is_explained_and_kept_as_a_run(script):
    script(
        """
        a, b = torch.ones(2**16), torch.ones(2**16)
        for launches in (3, 60):
            with dramlens.profile("100% out", kernel_name="add") as run:
                torch.ones(8)
                for _ in range(launches):
                    a + b
        for report in (run.report, dramlens.load("100% out")):
            (kernel,) = report.kernels
            assert (report.complete, kernel.launches, kernel.study.method) == (True, 60, "in-place")
            assert {"cause": "requested", "bytes": 2**19, "basis": "measured"} in kernel.ledger.read.records()
            assert sum(scope.launches for scope in report.scopes if scope.kind == "line") == 60
        """,
        RANK=1,
        LOCAL_RANK=1,
        WORLD_SIZE=2,
    )


def test_a_fork_and_an_exit_inside_a_block_do_no_harm(script, machine):
    output = script(
        """
        import os, sys

        def steps(a):
            with dramlens.profile("profile", mode="cold"):
                yield a + a

        never_ended = steps(torch.ones(2**16))
        next(never_ended)
        if os.fork() == 0:
            sys.exit(7)
        print(os.waitstatus_to_exitcode(os.wait()[1]))
        """
    )
    report = machine.read_profile().report
    assert (output, report["complete"], report["total_write"]) == ("7\n", True, 2**18)


def test_the_example_notebook_runs(machine, request):
    notebook = request.config.rootpath / "python/examples/vector_add.ipynb"
    done = machine.execute([sys.executable, "-m", "run_notebook", notebook, "fake_torch"])
    assert (done.returncode, done.stderr) == (0, "")
    cold, warm, report, ledger = json.loads(done.stdout)
    assert "read 8.39 MB from DRAM and wrote 4.19 MB" in cold and "One warm call" in warm
    assert "<iframe" in report and ledger[0] == {"cause": "requested", "bytes": 4 * 2**20, "basis": "measured"}
