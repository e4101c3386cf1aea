import { axes, chartHeight, plotArea, roundStep, steps } from "./axes.js";
import { checkBox } from "./controls.js";
import { largest } from "./data.js";
import { card, fill, footnote, h, legend, responsive, svg } from "./dom.js";
import { formatBytes, formatDuration, formatRate, prefixed, scaled, timeUnits } from "./format.js";
import { basisMark, term } from "./terms.js";

/**
 * Bytes a second in `count` equal slices of the span. A point's bytes are spread over the slices that it covers.
 * @param {TimelinePoint[]} points
 * @param {"dram_read" | "dram_write" | "pcie_read" | "pcie_write"} field
 * @param {number} start
 * @param {number} end
 * @param {number} count
 */
function sliceRates(points, field, start, end, count) {
  const slice = (end - start) / count;
  /** @type {number[]} */
  const rates = new Array(count).fill(0);
  for (const point of points) {
    const from = (point.start_ns - start) / slice;
    const to = from + Math.max(point.duration_ns, 1) / slice;
    for (let i = Math.floor(from); i < Math.min(to, count); i++) {
      const part = (Math.min(to, i + 1) - Math.max(from, i)) / (to - from);
      rates[i] += (Math.max(0, point[field] ?? 0) * part * 1e9) / slice;
    }
  }
  return rates;
}

/**
 * @param {TimelinePoint[]} points
 * @param {boolean} pcie
 * @param {HTMLElement} readout
 * @param {number} width
 */
function drawTimeline(points, pcie, readout, width) {
  const plot = plotArea(width, 68);
  const start = points.reduce((earliest, point) => Math.min(earliest, point.start_ns), Infinity);
  const span = largest(points.map((point) => point.start_ns + Math.max(point.duration_ns, 1) - start));
  const count = Math.max(1, Math.floor((plot.right - plot.left) / 3));
  const reads = sliceRates(points, pcie ? "pcie_read" : "dram_read", start, start + span, count);
  const writes = sliceRates(points, pcie ? "pcie_write" : "dram_write", start, start + span, count);
  const totals = reads.map((read, i) => read + writes[i]);
  const step = roundStep(largest(totals) || 1, 5);
  const ceiling = Math.ceil((largest(totals) || 1) / step) * step;
  /** @param {number} fraction */
  const x = (fraction) => plot.left + fraction * (plot.right - plot.left);
  /** @param {number} rate */
  const y = (rate) => plot.bottom - (rate / ceiling) * (plot.bottom - plot.top);
  /**
   * @param {string} kind
   * @param {number[]} rates
   */
  const area = (kind, rates) =>
    svg("path", {
      class: `area ${kind}`,
      d: `M${plot.left} ${plot.bottom}${rates.map((rate, i) => `V${y(rate)}H${x((i + 1) / count)}`).join("")}V${plot.bottom}Z`,
    });

  const cursor = svg("line", { class: "cursor", y1: plot.top, y2: plot.bottom, visibility: "hidden" });
  let chosen = -1;
  /** @param {number} slice */
  const choose = (slice) => {
    chosen = Math.max(0, Math.min(count - 1, slice));
    for (const end of ["x1", "x2"]) cursor.setAttribute(end, String(x((chosen + 0.5) / count)));
    cursor.removeAttribute("visibility");
    readout.textContent = `${formatDuration((chosen / count) * span)}: read ${formatRate(reads[chosen])}, written ${formatRate(writes[chosen])}`;
  };
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    const target = { ArrowLeft: chosen - 1, ArrowRight: chosen + 1, Home: 0, End: count }[event.key];
    if (target === undefined) return;
    event.preventDefault();
    choose(target);
  };
  /** @param {PointerEvent} event */
  const onpointermove = (event) => choose(Math.floor(((event.offsetX - plot.left) / (plot.right - plot.left)) * count));
  const across = steps(0, span, roundStep(span, Math.max(2, Math.floor(width / 90)))).map((time) => ({
    at: x(time / span),
    label: time ? scaled(time, timeUnits, true) : "0",
  }));
  const upward = steps(0, ceiling, step).map((rate) => ({
    at: y(rate),
    label: rate ? scaled(rate, prefixed("B/s"), true) : "0",
  }));
  return svg(
    "svg",
    {
      width,
      height: chartHeight,
      class: "timeline",
      tabindex: 0,
      role: "img",
      "aria-label": `${pcie ? "PCIe" : "DRAM"} traffic over time. The arrow keys read it out.`,
      onkeydown,
      onpointermove,
      onpointerdown: onpointermove,
    },
    axes(plot, across, upward, "Time since the first traffic"),
    area("write", totals),
    area("read", reads),
    cursor,
  );
}

/**
 * What the chart holds, and how that adds up to the run's total.
 * @param {Run} run
 * @param {boolean} pcie
 */
function drawnNote(run, pcie) {
  /** @param {"dram_read" | "dram_write" | "pcie_read" | "pcie_write"} field */
  const drawn = (field) => formatBytes(run.timeline.reduce((sum, point) => sum + (point[field] ?? 0), 0));
  if (pcie)
    return `Drawn: ${drawn("pcie_read")} read and ${drawn("pcie_write")} written. None of it is in the DRAM totals.`;
  const [read, written] = [run.read_outside_timeline ?? 0, run.written_outside_timeline ?? 0];
  const why =
    run.timeline_basis === "measured" ? "is of launches that no sample covered" : "has no known place in time";
  return [
    `Drawn: ${drawn("dram_read")} read and ${drawn("dram_write")} written.`,
    read + written >= 1 &&
      ` The rest of the run's total, ${formatBytes(read)} read and ${formatBytes(written)} written, ${why}.`,
  ];
}

/** @param {Run} run */
export function timelineCard(run) {
  if (run.timeline.length === 0) return null;
  const hasPcie = run.timeline.some((point) => point.pcie_read !== undefined);
  const [subtitle, frame, note] = [h("span"), h("div"), h("p", { class: "footnote" })];
  const readout = h("span", { class: "readout", role: "status" });
  const draw = () => {
    const isPcie = hasPcie && pcie.input.checked;
    const basis = run.timeline_basis;
    readout.textContent = "";
    fill(subtitle, term(isPcie ? "PCIe" : "DRAM"), " bytes a second, ", term(basis, basis), basisMark(basis));
    fill(
      frame,
      responsive((width) => drawTimeline(run.timeline, isPcie, readout, width)),
    );
    fill(note, drawnNote(run, isPcie));
  };
  const pcie = checkBox("pcie", "Show PCIe instead", draw);
  draw();
  const key = legend([
    ["read", "Read"],
    ["write", "Written"],
  ]);
  if (hasPcie) key.append(pcie.element);
  key.append(readout);
  return card(
    "Traffic over the run",
    subtitle,
    frame,
    key,
    note,
    run.processes.some((process) => process.mode !== "sample") &&
      footnote("The time includes the profiler's own pauses, so an unprofiled run's rates are higher."),
  );
}
