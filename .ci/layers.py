"""Fails if a source file includes against the direction of the layers, or uses CUDA outside collectors/."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Each layer may include itself, these, and all that these may.
LAYERS: dict[str, tuple[str, ...]] = {
    "base": (),
    "profile": ("base",),
    "config": ("profile",),
    "record": ("config",),
    "collectors": ("record",),
    "inject": ("collectors",),
    "report": ("config",),
    "doctor": ("report", "collectors"),
    "cli": ("doctor",),
}
INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)')
NVIDIA_HEADER = re.compile(r"cuda|cupti|nvml|nvtx|nvToolsExt|generated_cuda")
NVIDIA_CALL = re.compile(r"\b(driver|cupti)\(\)\.cu|dlopen\(\"lib(cuda|cupti|nvidia)")


def reachable(layer: str) -> set[str]:
    return {layer}.union(*map(reachable, LAYERS[layer]))


def faults_in(line: str, layer: str) -> Iterator[str]:
    include = INCLUDE.match(line)
    if include:
        bracket, header = include.groups()
        folder = header.split("/")[0]
        if (bracket == '"' or folder in LAYERS) and (folder not in reachable(layer) or ".." in header):
            yield f"{layer}/ may not include {header}"
    if layer != "collectors" and (NVIDIA_CALL.search(line) or (include and NVIDIA_HEADER.match(include[2]))):
        yield "only collectors/ may use CUDA, CUPTI, NVML or NVTX"


def main(root: Path) -> int:
    faults = [
        f"{file.relative_to(root)}:{number}: {fault}"
        for layer in LAYERS
        for file in sorted((root / layer).rglob("*"))
        if file.suffix in (".h", ".cpp", ".cu", ".cuh")
        for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1)
        for fault in faults_in(line, layer)
    ]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
