"""libdramlens.so in this process. inject/attach_entry.h describes its functions."""

import contextlib
import ctypes
import functools
import os
import threading
from collections.abc import Iterator, Mapping

from .errors import CountersUnavailable, Error
from .installation import LIBRARY, cupti_variables

# The ids of the problems that are the machine's, and not the call's.
UNAVAILABLE = {"no-driver", "no-gpu", "no-permission", "counters-busy", "counters-unsupported", "cupti-version"}
OTHER_TOOL = "cupti-subscriber"
ABOUT_TORCH = "torch.profiler holds CUPTI even after it has stopped, unless TEARDOWN_CUPTI=1 is set."

_in_use = threading.Lock()


@functools.cache
def _library() -> ctypes.CDLL:
    if not LIBRARY.exists():
        raise CountersUnavailable("this dramlens was built without the CUDA Toolkit, and so can only read profiles")
    for name, value in cupti_variables().items():
        os.environ.setdefault(name, value)
    library = ctypes.CDLL(str(LIBRARY))
    library.dramlens_attach.restype = ctypes.c_char_p
    library.dramlens_start_recording.restype = library.dramlens_detach.restype = None
    library.dramlens_has_work_ended.restype = ctypes.c_bool
    return library


def exception_for(problem: str, text: str) -> Exception:
    if problem == OTHER_TOOL:
        return CountersUnavailable(f"{text} {ABOUT_TORCH}" if "torch" in text else text)
    if problem == "bad-option":
        return ValueError(text)
    return CountersUnavailable(text) if problem in UNAVAILABLE else Error(text)


def _await_gpu() -> None:
    """In short waits, so that Ctrl-C works."""
    while not _library().dramlens_has_work_ended():
        pass


def start_recording() -> None:
    """For the option profile-from-start=off. What was launched so far stays out of the profile."""
    _await_gpu()
    _library().dramlens_start_recording()


@contextlib.contextmanager
def attached(run: str, options: Mapping[str, str]) -> Iterator[None]:
    """Profiles the block into the folder `run` in options["output"]. The options are those of `dramlens run`."""
    words = [os.fsencode(word) for option in options.items() for word in option]
    if any(b"\0" in word for word in words):
        raise ValueError("an option holds a null character")
    library = _library()
    if not _in_use.acquire(blocking=False):
        raise Error("dramlens is already measuring in this process, and its uses cannot be nested")
    try:
        problem = library.dramlens_attach(run.encode(), (ctypes.c_char_p * (len(words) + 1))(*words))
        if problem is not None:
            raise exception_for(*os.fsdecode(problem).split(" ", 1))
        yield
        _await_gpu()
    finally:
        try:
            library.dramlens_detach()
        finally:
            _in_use.release()
