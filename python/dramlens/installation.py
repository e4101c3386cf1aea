"""The command and the library inside this package, and the CUPTI that was installed for them."""

import subprocess
import sys
from pathlib import Path

from .errors import Error

PACKAGE = Path(__file__).parent
COMMAND = PACKAGE / "bin" / "dramlens"
LIBRARY = PACKAGE / "lib" / "libdramlens.so"


def cupti_variables() -> dict[str, str]:
    """What the library needs to find CUPTI. It finds NVIDIA's wheel by itself if that lies beside this package."""
    folders = [Path(entry, "nvidia", "cu13", "lib") for entry in (str(PACKAGE.parent), *sys.path)]
    folders.append(Path(sys.prefix, "lib"))  # conda's
    found = next((folder for folder in folders if any(folder.glob("libcupti.so.*"))), folders[0])
    return {} if found == folders[0] else {"DRAMLENS_CUPTI_FOLDER": str(found.absolute())}


def command_output(*arguments: str | Path) -> str:
    try:
        done = subprocess.run(
            [COMMAND, *arguments], stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace"
        )
    except OSError as error:
        raise Error(f"cannot start {COMMAND}: {error.strerror}. Install the package again with pip") from error
    if done.returncode != 0:
        raise Error(done.stderr.strip().removeprefix("dramlens: ") or f"{COMMAND} ended with {done.returncode}")
    return done.stdout
