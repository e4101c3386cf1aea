"""What holds for any report, whatever the program: physical bounds, and views that add up to one total.

The GPU tests apply this to every report that they read, and tests/cli to every recording.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

Json = dict[str, Any]

SIDES = ("read", "write")
# A range or a sample is a little longer than its launch, and buffers are counted in other launches than their kernel.
MARGIN_OF_TIME = 1.05
MARGIN_OF_BUFFERS = 1.1
MOST_FLOOR_NOISE = 1e6  # a launch
ABOVE_L2 = set("requested expected beyond-expected uncoalesced local-memory textures l1 between-l1-and-l2".split())


def noise(figures: Json, name: str) -> float:
    return float(figures.get("noise", {}).get(name, 0))


def summed(rows: Iterable[Json], name: str) -> float:
    return float(sum(row.get(name, 0) for row in rows))


def at_most(what: str, value: float | None, bound: float | None) -> Iterator[str]:
    if value is not None and bound is not None and value > bound * (1 + 1e-9) + 1:
        yield f"{what}: {value:,.0f} is above {bound:,.0f}"


def equal(what: str, value: float, whole: float | None) -> Iterator[str]:
    if whole is not None and not math.isclose(value, whole, rel_tol=1e-6, abs_tol=1):
        yield f"{what}: {value:,.0f} is not {whole:,.0f}"


def beyond_peak(entry: Json, gpu: Json) -> Iterator[str]:
    yield from at_most("millionths of the peak", 1e6 * entry["throughput"].get("peak_fraction", 0), 1e6)
    if "peak_bytes_per_second" not in gpu or entry["max_ns"] == 0:
        return
    rate = MARGIN_OF_TIME * gpu["peak_bytes_per_second"] / 1e9
    # The time of a shape that was divided among entries is only an estimate in each.
    time = entry["launches"] * entry["max_ns"] if entry["variant"] else entry["total_ns"]
    one, every = (entry["live"], "dram", 1, entry["max_ns"]), (entry, "total", entry["launches"], time)
    for figures, prefix, launches, ns in (one, every):
        read, write = f"{prefix}_read", f"{prefix}_write"
        limits = {read: rate * ns}
        if prefix == "total" or entry["kind"] in ("kernel", "graph"):
            limits[write] = rate * ns + launches * gpu.get("l2_bytes", 0)
        for name, most in limits.items():
            excused = min(noise(figures, name), most + launches * MOST_FLOOR_NOISE)
            yield from at_most(f"{name} at the peak", figures.get(name), most + excused)


def beyond_l2(entry: Json, l2_bytes: int) -> Iterator[str]:
    yield from at_most("deferred writes", entry["cold"].get("dram_write_deferred"), l2_bytes)
    for line in entry["ledger"]["write"]:
        if line["cause"] == "deferred":
            yield from at_most("the deferred line", -line["bytes"], l2_bytes)
    for client in entry["clients"]:
        if client["client"] == "earlier-work":
            yield from at_most("earlier work's writes", client["dram_write"], l2_bytes)
    for finding in entry["findings"]:
        if finding["id"] == "deferred-writeback":
            times_emptied = entry["launches"] if "dram_write" in entry["cold"] else 1
            yield from at_most("bytes that reach DRAM later", finding["total_bytes"], times_emptied * l2_bytes)


def parts_of_entry(entry: Json) -> Iterator[str]:
    cold, live = entry["cold"], entry["live"]
    for side in SIDES:
        name = f"dram_{side}"
        for ledger, figures in (("ledger", cold), ("cold_to_live", live)):
            if lines := entry[ledger][side]:
                yield from equal(f"{ledger} of {side}s", summed(lines, "bytes"), figures.get(name, math.inf))
        whole = cold if "dram_read" in cold or "dram_write" in cold else live
        if entry["clients"] and name in whole:
            deferred = whole.get("dram_write_deferred", 0) if side == "write" else 0
            yield from equal(f"clients' {side}s", summed(entry["clients"], name), whole[name] + deferred)
    for name, whole in (("l2_read", entry["flow"]), ("l2_write", entry["flow"]), ("dram_read", cold)):
        if name in whole:
            most = MARGIN_OF_BUFFERS * whole[name] + 8192
            yield from at_most(f"buffers' {name}", summed(entry["buffers"], name), most)
    for side in SIDES:
        above_l2 = {*ABOVE_L2, "atomics"} if side == "write" else ABOVE_L2
        if lines := [line for line in entry["ledger"][side] if line["cause"] in above_l2]:
            yield from equal(f"the ledger's {side}s at L2", summed(lines, "bytes"), entry["flow"].get(f"l2_{side}"))
    yield from equal("ranks' launches", summed(entry["ranks"], "launches"), entry["launches"])
    # Each range's launches are rounded where a shape is divided among entries.
    if not entry["variant"]:
        yield from equal("ranges' launches", summed(entry["nvtx"], "launches"), entry["launches"])


def totals_of(figures: Json, read: str, write: str, total: str) -> Iterator[str]:
    if read in figures and write in figures:
        yield from equal(total, figures[read] + figures[write], figures.get(total, math.inf))


def views_of_run(report: Json) -> Iterator[str]:
    entries = report["kernels"] + report["transfers"]
    graphs, nodes = defaultdict(list), defaultdict(list)
    for entry in entries:
        if entry["kind"] == "graph" and "total_read" in entry:
            graphs[entry["name"], entry["gpu_model"]].append(entry)
        nodes[entry["graph"], entry["gpu_model"]].append(entry)
    for graph, wholes in graphs.items():
        for node in nodes[graph]:
            # A row can hold several nodes, which may run side by side.
            nodes_in_row = math.ceil(node["launches"] / summed(wholes, "launches"))
            most = MARGIN_OF_TIME * nodes_in_row * summed(wholes, "total_ns")
            yield from at_most(f"the time of {node['short_name']} in {graph[0]}", node["total_ns"], most)
    outermost = [entry for entry in entries if (entry["graph"], entry["gpu_model"]) not in graphs]
    yield from totals_of(report, "total_read", "total_write", "total_dram")
    if not {"total_read", "total_write"} <= report.keys():
        yield from equal("entries' totals", summed(outermost, "total_dram"), report.get("total_dram"))
    for side, outside in zip(SIDES, ("read_outside_timeline", "written_outside_timeline")):
        name = f"total_{side}"
        for graph, wholes in graphs.items():
            yield from at_most(f"{side}s of the nodes of {graph[0]}", summed(nodes[graph], name), summed(wholes, name))
        if name not in report:
            continue
        placed = summed(outermost, name) + summed(outermost, f"{name}_by_others")
        # Samples also hold what ran between the launches, which is the client `other`.
        compare = at_most if report["timeline_basis"] == "measured" else equal
        yield from compare(f"entries' {side}s", placed, report[name])
        yield from equal(f"clients' {side}s", summed(report["clients"], f"dram_{side}"), report[name])
        in_time = summed(report["timeline"], f"dram_{side}")
        yield from equal(f"timeline's {side}s", in_time + report[outside], report[name])


def is_timed_alone(entry: Json) -> bool:
    """Not one of several entries of a shape, nor a graph, whose nodes have its time."""
    return bool(entry["kind"] == "kernel" and entry["total_ns"] > 0 and not entry["variant"])


def views_of_program(report: Json) -> Iterator[str]:
    views = {"tensor": (report["tensors"], "dram")} if report["tensors"] else {}
    for kind in {row["kind"] for row in report["scopes"]}:
        views[kind] = [row for row in report["scopes"] if row["kind"] == kind], "own"
    for side in SIDES:
        total = report.get(f"total_{side}")
        for kind, (rows, prefix) in views.items():
            # Each row is rounded.
            rest = abs(summed(rows, f"{prefix}_{side}") - (total or 0))
            yield from at_most(f"{side}s outside the view by {kind}", rest, len(rows) + len(report["sites"]))
    for site in report.get("sites", []):
        entries = [report["kernels"][index] for index in site["kernels"]]
        if site["launches"] > 0 and site["total_ns"] == 0 and any(is_timed_alone(entry) for entry in entries):
            yield f"a site of {entries[0]['short_name']} has no time"
    saved = summed(report["opportunities"], "step_bytes")
    step = sum(report.get("steps", {}).get(f"dram_{side}", 0) for side in SIDES)
    yield from at_most("what opportunities save of a step", saved, step)


def broken_bounds(report: Json) -> list[str]:
    """Each bound that the JSON of a report breaks, in words."""
    broken = [f"the run: {problem}" for problem in (*views_of_run(report), *views_of_program(report))]
    for entry in report["kernels"] + report["transfers"]:
        gpu = report["gpu_models"][entry["gpu_model"]]
        problems = [*beyond_peak(entry, gpu), *parts_of_entry(entry)]
        problems += totals_of(entry, "total_read", "total_write", "total_dram")
        for state in ("cold", "warm", "live"):
            problems += totals_of(entry[state], "dram_read", "dram_write", "dram_total")
        if "l2_bytes" in gpu:
            problems += beyond_l2(entry, gpu["l2_bytes"])
        broken += [f"{entry['short_name']}: {problem}" for problem in problems]
    return broken
