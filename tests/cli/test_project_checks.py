"""The scripts in .ci/, on small trees of their own."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).resolve().parents[2] / ".ci"


def script(name, *arguments, folder):
    return subprocess.run([sys.executable, SCRIPTS / name, *arguments], cwd=folder, capture_output=True, text=True)


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


@pytest.mark.parametrize(
    "file, line, is_allowed",
    [
        ("inject/a.cpp", '#include "base/text.h"', True),
        ("cli/a.cpp", '#include "record/store/rows.h"', True),
        ("collectors/cuda/a.cpp", "#include <cuda.h>", True),
        ("base/a.h", '#include "profile/profile.h"', False),
        ("base/a.h", "#  include <profile/profile.h>", False),
        ("base/a.h", '#include "base/../profile/profile.h"', False),
        ("inject/a.cpp", '#include "report/report.h"', False),
        ("report/render/a.cpp", '#include "record/store/rows.h"', False),
        ("record/study/a.cpp", '#include "tests/unit/mutator.h"', False),
        ("record/study/a.cpp", "#include <cupti.h>", False),
        ("inject/a.cpp", "collectors::driver().cuInit(0);", False),
    ],
)
def test_layers(tmp_path, file, line, is_allowed):
    write(tmp_path / file, f"\n{line}\n")
    done = script("layers.py", ".", folder=tmp_path)
    assert (done.returncode, done.stdout.split(" ")[0]) == ((0, "") if is_allowed else (1, f"{file}:2:"))


def test_a_change_affects_the_files_that_include_it(tmp_path):
    write(tmp_path / "low.h", "")
    write(tmp_path / "high.h", '#include "low.h"\n')
    write(tmp_path / "user.cpp", '#include "high.h"\n')
    write(tmp_path / "other.cpp", "")
    sources = [str(tmp_path / name) for name in ("user.cpp", "other.cpp")]
    write(tmp_path / "build/compile_commands.json", json.dumps([{"file": source} for source in sources]))
    for changed, expected in [((), sources), (("low.h",), sources[:1]), (("README.md",), [])]:
        assert script("affected.py", "build", *changed, folder=tmp_path).stdout.splitlines() == expected
