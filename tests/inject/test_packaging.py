"""The library holds no report code, and finds the command that does."""

import shutil

from fake_machine import CASES, DRAMLENS, library


def test_the_page_is_in_the_command_and_not_in_the_library(machine):
    page = b"<!doctype html"
    assert page in DRAMLENS.read_bytes().lower()
    assert page not in library().read_bytes().lower()


def test_a_library_without_its_command_says_what_to_run(machine):
    (machine.folder / "lib").mkdir()
    alone = shutil.copy(library(), machine.folder / "lib")
    variables = {"CUDA_INJECTION64_PATH": alone, "DRAMLENS_OUTPUT": machine.output}
    done = machine.execute([CASES, "bump"], variables=variables)
    assert (done.returncode, done.stdout) == (0, "data: 1\n")
    assert f"Run: dramlens report {machine.output}/" in done.stderr
    assert machine.read_profile().report["complete"]
