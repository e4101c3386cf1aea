"""affected.py BUILD [CHANGED_FILE...]: prints the C++ files of a build that include a changed file, or all of them."""

import json
import re
import sys
from pathlib import Path

ROOT = Path.cwd()
INCLUDE = re.compile(r'^#include "([^"]+)"', re.MULTILINE)


def included_by(source: Path) -> set[Path]:
    found: set[Path] = set()
    unread = [source]
    while unread:
        file = unread.pop()
        if file not in found and file.is_file():
            found.add(file)
            unread += [ROOT / name for name in INCLUDE.findall(file.read_text(encoding="utf-8"))]
    return found


def main(build: Path, changed: set[Path]) -> None:
    commands = json.loads((build / "compile_commands.json").read_text(encoding="utf-8"))
    sources = {Path(command["file"]) for command in commands}
    parts = {source: included_by(source) for source in sources if source.suffix in (".cpp", ".cxx") and source.exists()}
    # The largest come first, so that no core is left with one at the end.
    for source in sorted(parts, key=lambda source: -sum(part.stat().st_size for part in parts[source])):
        if not changed or changed & parts[source]:
            print(source)


if __name__ == "__main__":
    main(Path(sys.argv[1]), {ROOT / name for name in sys.argv[2:]})
