"""The fixture `dram`, which pytest finds wherever this package is installed."""

from collections.abc import Callable

import pytest

from .errors import CountersUnavailable
from .measurement import Cache, Measurement, Result, measure
from .profiling import profile


class Dram:
    """Each method skips the test, with the reason, where there are no counters."""

    def measure(self, function: Callable[[], Result], *, cache: Cache = "cold") -> Measurement[Result]:
        __tracebackhide__ = True
        try:
            return measure(function, cache=cache)
        except CountersUnavailable as reason:
            pytest.skip(f"dramlens: {reason}")

    def assert_bytes(
        self,
        function: Callable[[], Result],
        *,
        read: float | None = None,
        write: float | None = None,
        max_read: float | None = None,
        max_write: float | None = None,
        rel: float = 0.02,
        cache: Cache = "cold",
    ) -> Measurement[Result]:
        """Fails unless a call moves these bytes, or at most these, within `rel` and the counters' noise."""
        __tracebackhide__ = True
        if read is None and write is None and max_read is None and max_write is None:
            raise TypeError("give read, write, max_read or max_write")
        measured = self.measure(function, cache=cache)
        faults = []
        for verb, figure, moved, exact, most in (
            ("read", "total_read", measured.dram_read, read, max_read),
            ("wrote", "total_write", measured.dram_write, write, max_write),
        ):
            noise = measured.report.noise.get(figure, 0)
            if exact is not None and not abs(moved - exact) <= rel * exact + noise:
                faults.append(f"the call {verb} {moved:,.0f} B, not {exact:,.0f} B")
            if most is not None and not moved - most <= rel * most + noise:
                faults.append(f"the call {verb} {moved:,.0f} B, more than {most:,.0f} B")
        if faults:
            raise AssertionError("\n".join([*faults, repr(measured)]))
        return measured


@pytest.fixture(scope="session")
def dram() -> Dram:
    """Measures a call's DRAM bytes and asserts on them. Without a GPU, the test is skipped before it begins."""
    try:
        with profile(mode="live"):
            return Dram()
    except CountersUnavailable as reason:
        pytest.skip(f"dramlens: {reason}")
