"""A finished job's folder, and what `dramlens report` makes of its profile."""

from __future__ import annotations

import json
import re
import subprocess
from functools import cached_property
from pathlib import Path
from typing import Any

from bounds import broken_bounds
from jobs import DRAMLENS

Entry = dict[str, Any]  # an element of the JSON report's `kernels`


class Run:
    def __init__(self, folder: Path) -> None:
        result = json.loads((folder / "result.json").read_text())
        self.name = folder.name
        self.profile = folder / "profile"
        self.status: int | str = result["status"]
        self.seconds: float = result["seconds"]
        self.peak_bytes: int = result["peak_bytes"]
        self.notes: dict[str, Any] = result["notes"]
        self.stdout = (folder / "stdout").read_text(errors="replace")
        self.stderr = (folder / "stderr").read_text(errors="replace")

    def __repr__(self) -> str:
        return f"<run {self.name}>"

    def describe(self) -> str:
        return f"{self.name}: status {self.status} after {self.seconds:.1f} s; stderr ends: {self.stderr[-600:]}"

    def line(self, case: str) -> str:
        """What the program printed after "CASE: "."""
        found = re.search(rf"^{re.escape(case)}: (.*)$", self.stdout, re.MULTILINE)
        assert found, f"no line for {case}. {self.describe()}"
        return found[1]

    def fields(self, case: str) -> dict[str, int]:
        return {key: int(value) for key, value in re.findall(r"(\w+)=(\d+)", self.line(case))}

    def messages(self) -> list[str]:
        return [line for line in self.stderr.splitlines() if line.startswith("dramlens: ")]

    def render(self, output_format: str) -> str:
        command = [str(DRAMLENS), "report", str(self.profile), "--format", output_format]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60)
        assert done.returncode == 0, f"{done.stderr} {self.describe()}"
        return done.stdout

    @cached_property
    def report(self) -> dict[str, Any]:
        report: dict[str, Any] = json.loads(self.render("json"))
        broken = broken_bounds(report)
        assert not broken, f"{self.name}: {broken}"
        return report

    def notices(self) -> list[str]:
        return [notice["id"] for notice in self.report["notices"]]

    def kernels(self, name: str | None = None) -> list[Entry]:
        """The entries of one function, or of all kernels. Whole graphs are left out."""
        entries = [entry for entry in self.report["kernels"] if entry["kind"] == "kernel"]
        return [entry for entry in entries if name in (None, function_name(entry))]

    def kernel(self, name: str) -> Entry:
        entries = self.kernels(name)
        count = len(entries)
        assert count == 1, f"{count} entries for {name}. {self.describe()}"
        return entries[0]

    def launches(self, name: str | None = None) -> int:
        return sum(entry["launches"] for entry in self.kernels(name))

    def inside(self, nvtx_path: str, kind: str = "kernel") -> list[Entry]:
        entries = [entry for entry in self.report["kernels"] if entry["kind"] == kind]
        return [entry for entry in entries if any(share["path"] == nvtx_path for share in entry["nvtx"])]


def function_name(entry: Entry) -> str:
    return re.split(r"[<(]", entry["name"].removeprefix("void "))[0]
