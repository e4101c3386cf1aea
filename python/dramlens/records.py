"""JSON objects as typed attributes, and lists of them as tables."""

import functools
import typing
from collections.abc import Iterator
from typing import Any, TypeVar

# Beside an object's figures: how each is known, why it is not, and its noise.
_ABOUT_FIGURES = ("basis", "missing", "noise")


class Record:
    """A subclass's annotations name its fields. One that is absent is None, and a field without one is served too."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self._fields = fields
        kind: type = type(self)
        types = _types_of(kind)
        for name in types | fields:
            setattr(self, name, _converted(fields.get(name), types.get(name)))

    def to_dict(self) -> dict[str, Any]:
        """As in the JSON report."""
        return self._fields

    def __repr__(self) -> str:
        shown = (f"{name}={value!r}" for name, value in self._fields.items() if not isinstance(value, (dict, list)))
        return f"{type(self).__name__}({', '.join(shown)})"


Row = TypeVar("Row", bound=Record)


class Table(list[Row]):
    def records(self) -> list[dict[str, Any]]:
        """One flat dict a row, for pandas.DataFrame or csv. Keys look like "cold.dram_read"; tables are left out."""
        return [dict(_flat(row.to_dict())) for row in self]


def _flat(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in fields.items():
        if isinstance(value, dict):
            if name not in _ABOUT_FIGURES:
                yield from _flat(value, f"{prefix}{name}.")
        elif not isinstance(value, list):
            yield prefix + name, value
        elif value and not isinstance(value[0], dict):
            yield prefix + name, tuple(value)


@functools.cache
def _types_of(kind: type) -> dict[str, Any]:
    return {name: hint for name, hint in typing.get_type_hints(kind).items() if not name.startswith("_")}


def _converted(value: Any, hint: Any) -> Any:
    origin = typing.get_origin(hint)
    if origin is dict:
        return value or {}
    if origin is Table or (hint is None and value and isinstance(value, list) and isinstance(value[0], dict)):
        (row,) = typing.get_args(hint) or (Record,)
        return Table(map(row, value or ()))
    if isinstance(value, dict):
        kinds = (kind for kind in (hint, *typing.get_args(hint)) if isinstance(kind, type) and issubclass(kind, Record))
        return next(kinds, Record)(value)
    return value
