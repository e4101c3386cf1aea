"""`dramlens.measure(lambda: a + b)`"""

import html
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from .attachment import start_recording
from .display import format_bytes, printable, work_as_html, work_as_text
from .errors import NotCounted
from .fields import Basis, Entry
from .profiling import Run
from .records import Table
from .report import Report

Result = TypeVar("Result")
Cache = Literal["cold", "warm"]


@dataclass(frozen=True, repr=False, eq=False)
class Measurement(Generic[Result]):
    """The DRAM bytes of one call: of its kernels, graphs, copies and memsets together."""

    dram_read: float
    dram_write: float
    basis: Basis
    cache: Cache
    result: Result
    report: Report

    @property
    def kernels(self) -> Table[Entry]:
        return self.report.kernels

    def _sentences(self) -> list[str]:
        traffic = f"read {format_bytes(self.dram_read)} from DRAM and wrote {format_bytes(self.dram_write)}"
        return [f"One {self.cache} call {traffic} ({self.basis}).", *(notice.text for notice in self.report.notices)]

    def __repr__(self) -> str:
        return "\n".join([*map(printable, self._sentences()), work_as_text([*self.kernels, *self.report.transfers])])

    def _repr_html_(self) -> str:
        paragraphs = "".join(f"<p>{html.escape(sentence)}</p>" for sentence in self._sentences())
        return paragraphs + work_as_html([*self.kernels, *self.report.transfers])


def measure(function: Callable[[], Result], *, cache: Cache = "cold") -> Measurement[Result]:
    """Counts the DRAM bytes of one call of `function`, and waits for the GPU before and after it.

    cold: L2 is emptied before each kernel, and the writes include those that L2 still held when it ended.
    warm: `function` is called twice, and the second call is counted with L2 as the first left it.

    Raises CountersUnavailable if there are no counters to be had, and NotCounted if some of the work has no figures.
    """
    if cache not in ("cold", "warm"):
        raise ValueError(f"cache is {cache!r}, and must be 'cold' or 'warm'")
    with Run({"mode": "cold"} if cache == "cold" else {"mode": "live", "profile-from-start": "off"}) as run:
        if cache == "warm":
            function()
            start_recording()
        result = function()

    report = run.report
    if not report.kernels and not report.transfers:
        raise NotCounted("the call ran nothing on a GPU. Is its data there, and is it computed at once?")
    if report.total_read is None or report.total_write is None or report.totals_omit:
        missing = report.missing.get("total_read") or report.missing.get("total_write")
        reason = missing or f"they would leave out {report.totals_omit}"
        raise NotCounted(" ".join([f"the call has no totals: {reason}.", *(notice.text for notice in report.notices)]))
    bases = (report.basis["total_read"], report.basis["total_write"])
    basis = max(bases, key=("measured", "derived", "estimated").index)
    return Measurement(report.total_read, report.total_write, basis, cache, result, report)
