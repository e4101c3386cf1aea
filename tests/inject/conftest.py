"""The fixture `machine`. docs/fake-gpu.md says where the tests look for the build."""

import pytest

pytest.register_assert_rewrite("fake_machine", "figures", "scoped")

from fake_machine import BUILD, CASES, DRAMLENS, FAKES, Machine  # noqa: E402


@pytest.fixture
def machine(tmp_path):
    if (BUILD / "CMakeCache.txt").exists() and not (FAKES / "driver_functions.inc").exists():
        pytest.skip("built without CUDA 13")
    for program in (CASES, DRAMLENS):
        if not program.is_file():
            pytest.fail(f"{program} is not built; run ./dev test, or set DRAMLENS_BUILD", pytrace=False)
    machine = Machine(tmp_path)
    yield machine
    machine.remove_lock_files()
