"""Stands in for the little of PyTorch that the tests and the notebook use. Its tensors are words on the fake GPU."""

import ctypes
import functools
import os
import uuid
from ctypes import byref, c_int, c_uint, c_uint64, c_void_p
from pathlib import Path


@functools.cache
def driver():
    return ctypes.CDLL("libcuda.so.1")


def call(name, *arguments):
    result = getattr(driver(), name)(*arguments)
    assert result == 0, f"{name} returned {result}"


@functools.cache
def module():
    context, loaded, name = c_void_p(), c_void_p(), ctypes.create_string_buffer(16)
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", byref(context), 0)
    call("cuCtxSetCurrent", context)
    call("cuModuleLoadData", byref(loaded), Path(os.environ["FAKES"], "plain.cubin").read_bytes())
    call("cuDeviceGetUuid_v2", name, 0)
    Path("uuids").write_text(f"GPU-{uuid.UUID(bytes=name.raw)}")  # for the test to remove this GPU's lock file
    return loaded


def launch(name, *values):
    kernel = c_void_p()
    call("cuModuleGetFunction", byref(kernel), module(), name.encode())
    words = [c_uint64(value) for value in values]
    pointers = (c_void_p * len(words))(*map(ctypes.addressof, words))
    call("cuLaunchKernel", kernel, 4, 1, 1, 256, 1, 1, 0, None, pointers, None)


class Tensor:
    """Like PyTorch, it keeps freed memory for the next tensor."""

    spare = {}

    def __init__(self, words):
        module()
        self.words = words
        self.unused = self.spare.setdefault(words, [])
        address = c_uint64(self.unused.pop() if self.unused else 0)
        if not address.value:
            call("cuMemAlloc_v2", byref(address), c_uint64(4 * words))
        self.address = address.value

    def __del__(self):
        self.unused.append(self.address)

    def __add__(self, other):
        total = Tensor(self.words)
        launch("add", self.address, other.address, total.address, self.words)
        return total

    def item(self):
        word = c_uint()
        call("cuMemcpyDtoH_v2", byref(word), c_uint64(self.address), c_uint64(4))
        return word.value


def ones(words, device="cuda"):
    tensor = Tensor(words)
    launch("fill", tensor.address, words, 1)
    return tensor


class profiler:
    """Holds CUPTI's one subscription for a block, as another tool would."""

    def __enter__(self):
        self.cupti, self.handle = ctypes.CDLL("libcupti.so.13"), c_void_p()
        self.callback = ctypes.CFUNCTYPE(None, c_void_p, c_int, c_uint, c_void_p)(lambda *_: None)
        assert self.cupti.cuptiSubscribe(byref(self.handle), self.callback, None) == 0, "CUPTI is not free"

    def __exit__(self, *_):
        assert self.cupti.cuptiUnsubscribe(self.handle) == 0
