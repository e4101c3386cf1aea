"""A run's report, as the `dramlens` command makes it."""

import html
import json
import os
from pathlib import Path
from typing import Any

from .display import printable, work_as_text
from .fields import ReportFields
from .installation import command_output


class Report(ReportFields):
    """The fields of `dramlens report --format json`, as attributes."""

    def __init__(self, fields: dict[str, Any], folder: Path, keeps: object = None) -> None:
        super().__init__(fields)
        self._folder = folder
        self._keeps = keeps  # whatever owns a temporary folder
        self._rendered: dict[str, str] = {}

    def _render(self, form: str) -> str:
        if form not in self._rendered:
            self._rendered[form] = command_output("report", self._folder, "--format", form, "-o", "-", "--quiet")
        return self._rendered[form]

    def to_text(self) -> str:
        """Every kernel's explanation, findings and ledgers."""
        return self._render("text")

    def to_html(self) -> str:
        """The whole page, which needs no other file."""
        return self._render("html")

    def __repr__(self) -> str:
        sentences = (*self.verdict, *(notice.text for notice in self.notices))
        return "\n".join([*map(printable, sentences), work_as_text([*self.kernels, *self.transfers])])

    def _repr_html_(self) -> str:
        # Without a base of its own, the page's links would lead to the notebook's address.
        page = html.escape(self.to_html().replace("<head>", '<head><base href="about:srcdoc">', 1))
        style = "width: 100%; height: 720px; border: 0"
        return f'<div><iframe title="dramlens" sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe></div>'


def read_report(folder: Path, keeps: object = None) -> Report:
    return Report(json.loads(command_output("report", folder, "--format", "json")), folder, keeps)


def load(path: str | os.PathLike[str] = "dramlens-out") -> Report:
    """The report on an output folder's latest run, on one run's folder, or on one profile. It needs no GPU."""
    report = read_report(Path(path).absolute())
    # Now, since the folder may have a later run by the time that they are asked for.
    report.to_text()
    report.to_html()
    return report
