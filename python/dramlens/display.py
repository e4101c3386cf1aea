"""The short table of a run's work, for a terminal and for a notebook."""

import html
from collections.abc import Sequence

from .fields import Entry

_MOST_ROWS = 10
_WIDEST_NAME = 60
_HEADINGS = ("work", "launches", "read", "written", "GPU time")


def format_bytes(count: float) -> str:
    """As the reports do: exact below 100,000, then in powers of 1,000."""
    for unit, size in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6)):
        if abs(count) >= 0.9995 * size:
            return f"{count / size:.3g} {unit}" if abs(count) < 999.5 * size else f"{count / size:,.0f} {unit}"
    return f"{count / 1e3:.0f} kB" if abs(count) >= 1e5 else f"{count:,.0f} B"


def printable(text: str) -> str:
    """A kernel's name is the program's text, and must not steer a terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def _total(entry: Entry, name: str, count: float | None) -> str:
    return "-" if count is None else ("~" if entry.basis.get(name) == "estimated" else "") + format_bytes(count)


def _rows(entries: Sequence[Entry]) -> list[tuple[str, ...]]:
    largest = sorted(entries, key=lambda entry: entry.total_dram or 0, reverse=True)[:_MOST_ROWS]
    rows: list[tuple[str, ...]] = [
        (
            printable(entry.short_name)[:_WIDEST_NAME],
            f"{entry.launches:,}",
            _total(entry, "total_read", entry.total_read),
            _total(entry, "total_write", entry.total_write),
            f"{entry.total_ns / 1e3:,.1f} us" if entry.total_ns else "-",
        )
        for entry in largest
    ]
    if len(entries) > len(largest):
        rows.append((f"and {len(entries) - len(largest):,} more", "", "", "", ""))
    return rows


def work_as_text(entries: Sequence[Entry]) -> str:
    rows = [_HEADINGS, *_rows(entries)]
    name_width, *widths = (max(map(len, column)) for column in zip(*rows))
    lines = ("  ".join(["", name.ljust(name_width), *map(str.rjust, cells, widths)]) for name, *cells in rows)
    return "\n".join(line.rstrip() for line in lines)


def work_as_html(entries: Sequence[Entry]) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(row("td", cells) for cells in _rows(entries))
    return f"<table><thead>{row('th', _HEADINGS)}</thead><tbody>{body}</tbody></table>"
