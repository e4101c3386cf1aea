"""Bytes by line, module and tensor against arithmetic, and what opportunities promise against their fixed twins."""

import pytest

from checks import assert_near, assert_same_result, for_jobs
from jobs import HERE, python

KNOWN = python("known_lines")
TWINS = {"gelu": "fuse", "upcast": "upcast", "repeat": "copy", "zeros": "unread"}


def line_of(comment):
    lines = (HERE / "programs/python/known_lines.py").read_text().splitlines()
    (number,) = [number for number, text in enumerate(lines, 1) if text.endswith(f"# {comment}")]
    return f"known_lines.py:{number}"


def assert_moves(rows, read, written, unit, **fields):
    (row,) = [row for row in rows if fields.items() <= row.items()]
    assert_near(f"reads of {fields}", row.get("dram_read"), read * unit, 0.03)
    assert_near(f"writes of {fields}", row.get("dram_write"), written * unit, 0.03)


@for_jobs([KNOWN.under("explain"), KNOWN.under("live")])
def test_each_line_and_module_within_3_percent(run, job):
    profiled = assert_same_result(run, job)
    sizes, scopes = profiled.fields("known_lines"), profiled.report["scopes"]
    unit = sizes["steps"] * sizes["bytes"]
    assert "scopes" not in profiled.notices()
    assert_moves(scopes, 2, 1, unit, name=line_of("two inputs"))
    assert_moves(scopes, 1, 1, unit, name=line_of("one input"))
    # The first layer's input needs no gradient.
    for name, phase, products in [("0", "forward", 1), ("1", "forward", 1), ("0", "backward", 1), ("1", "backward", 2)]:
        assert_moves(scopes, 2 * products, products, unit, kind="module", name=name, phase=phase)
    assert_moves(scopes, 6, 3, unit, name=line_of("scale"), phase="backward")
    assert_moves(scopes, 6, 3, unit, kind="nvtx", name="backward")
    assert profiled.report["steps"]["count"] == sizes["steps"]
    if job.mode == "explain":
        assert_moves(scopes, 1, 1, unit, name=line_of("captured"))
        assert_moves(profiled.report["tensors"], 2, 1 / sizes["steps"], unit, name="1.weight", role="parameter")


@pytest.mark.slow
@pytest.mark.parametrize(
    "job, twin, rule",
    [
        pytest.param(*(python("wasteful", case, form).under("explain") for form in ("plain", "fixed")), rule, id=case)
        for case, rule in TWINS.items()
    ],
)
def test_the_promise_is_what_the_twin_saves(run, job, twin, rule):
    before, after = run(job).report, run(twin).report
    assert before["opportunities"], before["verdict"]
    best = before["opportunities"][0]
    print(best["text"])
    assert best["id"] == rule
    saved = {name: before["steps"][name] - after["steps"][name] for name in ("dram_read", "dram_write", "gpu_ns")}
    assert_near("bytes a step", best["step_bytes"], saved["dram_read"] + saved["dram_write"], 0.2)
    if best["step_ns"] is not None:
        assert_near("ns a step", best["step_ns"], saved["gpu_ns"], 0.35)
    assert rule not in [each["id"] for each in after["opportunities"]]
