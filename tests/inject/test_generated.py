"""Programs of random steps give their unprofiled results. DRAMLENS_FUZZ_ROUNDS lengthens the search."""

import os

import pytest

WAYS = [(), (), (), ("--study-method", "in-place"), ("--mode", "live"), ("--mode", "cold"), ("--mode", "sample")]
# These depend on how the threads meet. The counters stay busy after a context is destroyed beside a capture.
NOTICES = {"shared-gpu", "overlap", "samples-lost", "counters-busy"}


@pytest.mark.threaded
@pytest.mark.parametrize("seed", range(int(os.environ.get("DRAMLENS_FUZZ_ROUNDS", 28))))
def test_a_generated_program(machine, seed):
    profile = machine.profile(f"generated {seed}", *WAYS[seed % len(WAYS)], prints="wrong: 0", may_notice=NOTICES)
    assert profile.launches("fill") > 0
