"""The package, laid out around the development build as it is in a wheel, and scripts that use it on the fake GPU."""

import os
import shutil
import sys
import textwrap
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parents[1]
sys.path.insert(0, str(HERE.parent / "inject"))

from fake_machine import BUILD, DRAMLENS, FAKES, Machine, library  # noqa: E402

PROLOGUE = "import dramlens, pytest, fake_torch as torch\n"


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """DRAMLENS_SITE names a folder where a wheel was installed, to test that instead."""
    if named := os.environ.get("DRAMLENS_SITE"):
        return Path(named).resolve()
    folder = tmp_path_factory.mktemp("site packages")
    package = shutil.copytree(SOURCE / "python" / "dramlens", folder / "dramlens")
    parts = {"bin": DRAMLENS} | ({"lib": library()} if any(BUILD.glob("lib*/**/libdramlens.so")) else {})
    for name, file in parts.items():
        (package / name).mkdir()
        shutil.copy(file, package / name)
    return folder


@pytest.fixture
def machine(site, tmp_path):
    machine = Machine(tmp_path)
    (tmp_path / "tmp").mkdir()
    machine.variables = {"PYTHONPATH": f"{site}:{HERE / 'programs'}", "TMPDIR": tmp_path / "tmp", "FAKES": FAKES}
    yield machine
    names = tmp_path / "uuids"
    machine.uuids |= set(names.read_text().split() if names.exists() else ())
    machine.remove_lock_files()


@pytest.fixture
def script(machine):
    """script(text, quirks="", **variables) runs Python with dramlens, pytest and torch imported, for its output."""

    def run(text, quirks="", **variables):
        done = machine.execute([sys.executable, "-c", PROLOGUE + textwrap.dedent(text)], quirks, variables)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def fake_gpu():
    if not (FAKES / "libcuda.so.1").exists():
        pytest.skip("built without CUDA 13")
