"""Runs the programs that have known lines, and reads the views of their reports."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from fake_machine import BUILD, DRAMLENS, FAKES

PROGRAMS = Path(__file__).resolve().parent / "programs"
# `./dev test` puts CPython 3.10 to 3.14 there, from conda-forge, and PyTorch beside one of them.
PYTHON_FOLDER = Path(os.environ.get("DRAMLENS_PYTHONS", BUILD / "pythons"))
PYTHONS = [Path(sys.executable), *sorted(PYTHON_FOLDER.glob("*/bin/python3"))]
WITH_TORCH = [python for python in PYTHONS[1:] if any(python.parents[1].glob("lib/python3*/site-packages/torch"))]


def sanitizer_variables(program):
    """A sanitizer's runtime must come first in a program that was built without it, and the C++ runtime with it."""
    needed = subprocess.run(["ldd", FAKES / "libcuda.so.1"], capture_output=True, text=True, check=True).stdout
    first = re.findall(r"=> (\S*lib(?:clang_rt\.)?asan\S*)", needed)
    own_runtime = [str(each) for each in program.parents[1].glob("lib/libstdc++.so.6")]
    first += first and (own_runtime or re.findall(r"=> (\S*libstdc\+\+\S*)", needed))
    return {
        "LD_PRELOAD": ":".join(first),
        "ASAN_OPTIONS": "detect_leaks=0:detect_odr_violation=0:alloc_dealloc_mismatch=0:new_delete_type_mismatch=0",
    }


def python_command(python, *arguments):
    variables = sanitizer_variables(python) | {
        "PYTHONPATH": PROGRAMS / "python" / "site-packages",
        "PYTHONDONTWRITEBYTECODE": 1,
        "TORCH_CPP_LOG_LEVEL": "ERROR",
        "TESTS_BUILD": BUILD,
    }
    return ["env", *(f"{name}={value}" for name, value in variables.items()), python, *arguments]


def profile_command(machine, command, *options, prints):
    done = machine.execute([DRAMLENS, "run", "--quiet", "--output", machine.output, *options, "--", *command])
    assert (done.returncode, done.stdout, done.stderr) == (0, prints + "\n", "")
    return Views(machine.read_profile())


def line_of(program, comment):
    lines = enumerate(program.read_text().splitlines(), 1)
    (number,) = [number for number, text in lines if re.search(f"(#|//) {comment}$", text)]
    return f"{program.name}:{number}"


class Views:
    def __init__(self, profile):
        self.profile = profile
        self.report = profile.report

    def rows(self, kind):
        return [row for row in self.report["scopes"] if row["kind"] == kind]

    def scope(self, kind, name, phase=None):
        (row,) = [row for row in self.rows(kind) if (row["name"], row["phase"]) == (name, phase)]
        return row

    def tensor(self, part):
        """The one of this name, or else the one whose name ends so."""
        tensors = self.report["tensors"]
        named = [row for row in tensors if row["name"] == part]
        (row,) = named or [row for row in tensors if row["name"].endswith(part)]
        return row


def assert_moves(row, read, written, unit):
    """In multiples of `unit`, to within 3%."""
    moved = row["dram_read"] / unit, row["dram_write"] / unit
    assert moved == pytest.approx((read, written), rel=0.03, abs=0.01), row
