"""The `dramlens` on the PATH, which becomes the real command."""

import os
import signal
import sys
from pathlib import Path

from .installation import COMMAND, cupti_variables


def main() -> None:
    # A profiled program must not inherit what Python changed at its start: two signals, and perhaps LC_CTYPE.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    entries = os.fsdecode(Path("/proc/self/environ").read_bytes()).split("\0")
    original = dict(entry.split("=", 1) for entry in entries if "=" in entry[1:] and entry[0] != "=")
    os.execve(COMMAND, [str(COMMAND), *sys.argv[1:]], cupti_variables() | original)


if __name__ == "__main__":
    main()
