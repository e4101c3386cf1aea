"""`with dramlens.profile() as run:`"""

import atexit
import contextlib
import os
import shutil
import tempfile
import time
import uuid
import weakref
from collections.abc import Iterable
from pathlib import Path
from types import TracebackType
from typing import Literal

from .attachment import UNAVAILABLE, attached, exception_for
from .errors import Error, NotCounted
from .report import Report, read_report


class TemporaryFolder:
    """Lasts as long as anything refers to it. A forked child leaves it alone."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="dramlens-"))
        weakref.finalize(self, self._remove, self.path, os.getpid())

    @staticmethod
    def _remove(path: Path, owner: int) -> None:
        if os.getpid() == owner:
            shutil.rmtree(path, ignore_errors=True)


class Run:
    """The profiling of one block. Its report is there once the block has ended."""

    def __init__(self, options: dict[str, str], output: str | os.PathLike[str] | None = None) -> None:
        self._options = options
        self._output = output
        self._temporary: TemporaryFolder | None = None
        self._attachment = contextlib.ExitStack()
        self._folder: Path | None = None
        self._has_ended = False
        self._report: Report | None = None

    def __enter__(self) -> "Run":
        if self._folder is not None:
            raise Error("this run has been used. Call dramlens.profile() again")
        if self._output is None:
            self._temporary = TemporaryFolder()
            output = self._temporary.path
        else:
            output = Path(self._output).absolute()
            output.mkdir(parents=True, exist_ok=True)
        name = f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{uuid.uuid4().hex[:8]}"
        self._attachment.enter_context(attached(name, self._options | {"output": str(output).replace("%", "%%")}))
        self._folder = output / name
        atexit.register(self._attachment.close)  # for a block that is never left, as in a generator
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        atexit.unregister(self._attachment.close)
        try:
            self._attachment.__exit__(kind, error, traceback)
        finally:
            self._has_ended = True

    @property
    def report(self) -> Report:
        if self._folder is None or not self._has_ended:
            raise Error("a run has its report only after its `with` block")
        if self._report is None:
            if not self._folder.exists():
                raise NotCounted("there is no profile: nothing ran on a GPU, or the folder could not be written")
            report = read_report(self._folder, keeps=self._temporary)
            # A context that the block itself made met these only then.
            for notice in report.notices:
                if notice.id in UNAVAILABLE and report.total_read is None:
                    raise exception_for(notice.id, notice.text)
            self._report = report
        return self._report

    def __repr__(self) -> str:
        return repr(self.report) if self._has_ended else "<dramlens.Run without a report yet>"

    def _repr_html_(self) -> str | None:
        return self.report._repr_html_() if self._has_ended else None


def profile(
    output: str | os.PathLike[str] | None = None,
    *,
    mode: Literal["explain", "live", "cold"] = "explain",
    kernel_name: str | None = None,
    devices: Iterable[int] = (),
    metrics: Iterable[str] = (),
    study_budget: float | None = None,
) -> Run:
    """Profiles what all threads launch during a `with` block, and waits for the GPU at its start and end.

    The profile is kept as a new run in `output`, if that is given. The other arguments are options of `dramlens run`;
    `study_budget` is in seconds. Raises CountersUnavailable on entry if there are no counters to be had.
    """
    options = {
        "mode": mode,
        "kernel-name": kernel_name or "",
        "devices": ",".join(map(str, devices)),
        "metrics": metrics if isinstance(metrics, str) else ",".join(metrics),
        "study-budget": "" if study_budget is None else f"{study_budget:f}",
    }
    return Run({name: value for name, value in options.items() if value}, output)
