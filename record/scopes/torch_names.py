"""Runs inside the profiled process, on a thread of dramlens's: lists what a module or an optimizer calls its parts."""

import sys
from collections.abc import Iterator
from typing import Any

# By id: holding a tensor would keep its memory.
parameter_names: dict[int, str] = {}


def tensor_rows(tensor: Any, role: str, name: str) -> Iterator[str]:
    torch = sys.modules["torch"]
    tensor = getattr(tensor, "_local_tensor", tensor)
    # Other subclasses run code of their own when they are asked.
    if type(tensor) in (torch.Tensor, torch.nn.Parameter) and tensor.layout == torch.strided and tensor.numel():
        last = sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride()))
        yield f"{role} {tensor.data_ptr()} {(last + 1) * tensor.element_size()} {name}"


def plain(path: str) -> str:
    """Without the wrapper that torch.compile adds."""
    return ".".join(part for part in path.split(".") if part != "_orig_mod")


def module_rows(root: Any) -> Iterator[str]:
    for path, module in root.named_modules():
        yield f"module {id(module)} {id(root)} {plain(path)}"
    for path, parameter in root.named_parameters():
        parameter_names[id(parameter)] = plain(path)
        yield from tensor_rows(parameter, "parameter", plain(path))
    for path, buffer in root.named_buffers():
        yield from tensor_rows(buffer, "buffer", plain(path))


def optimizer_rows(optimizer: Any) -> Iterator[str]:
    parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
    for number, parameter in enumerate(parameters):
        name = parameter_names.get(id(parameter), f"parameter {number}")
        yield from tensor_rows(parameter, "parameter", name)
        if parameter.is_leaf:
            yield from tensor_rows(parameter.grad, "gradient", f"{name}.grad")
        for key, state in list(optimizer.state.get(parameter, {}).items()):
            yield from tensor_rows(state, "optimizer-state", f"{name}.{key}")


def describe(thing: object) -> bytes:
    """Rows of a kind, two numbers and a name, each ended by a zero byte."""
    torch = sys.modules.get("torch")
    rows: Iterator[str] = iter(())
    if torch and isinstance(thing, torch.nn.Module):
        rows = module_rows(thing)
    elif torch and isinstance(thing, torch.optim.Optimizer):
        rows = optimizer_rows(thing)
    return "".join(row + "\0" for row in rows).encode(errors="replace")
