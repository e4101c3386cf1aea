import { axes, chartHeight, plotArea, steps } from "./axes.js";
import { largest } from "./data.js";
import { card, footnote, legend, responsive, svg } from "./dom.js";
import { counted, formatDuration, formatFlopRate, formatNumber, formatRate, prefixed, scaled } from "./format.js";
import { entryAddress } from "./kernel_table.js";
import { term } from "./terms.js";

const mostDots = 400;

/** @typedef {{ row: Row, intensity: number, speed: number }} Dot */

/**
 * Whole decades that hold every value.
 * @param {number[]} values
 */
function decades(values) {
  const exponents = values.map(Math.log10);
  return { low: Math.floor(Math.min(...exponents) - 0.1), high: Math.ceil(Math.max(...exponents) + 0.1) };
}

/**
 * @param {Dot[]} dots
 * @param {number} bandwidth
 * @param {number | undefined} peak FLOPs a second.
 * @param {number} width
 */
function drawRoofline(dots, bandwidth, peak, width) {
  const plot = plotArea(width, 88);
  const ridge = peak ? [peak / bandwidth, (4 * peak) / bandwidth] : [];
  const xs = decades([...dots.map((dot) => dot.intensity), ...ridge]);
  const ys = decades([
    ...dots.map((dot) => dot.speed),
    bandwidth * 10 ** xs.low * 2,
    peak ? peak * 1.5 : bandwidth * 10 ** xs.high,
  ]);
  /** @param {number} value */
  const x = (value) => plot.left + ((Math.log10(value) - xs.low) / (xs.high - xs.low)) * (plot.right - plot.left);
  /** @param {number} value */
  const y = (value) => plot.bottom - ((Math.log10(value) - ys.low) / (ys.high - ys.low)) * (plot.bottom - plot.top);
  const across = steps(xs.low, xs.high, Math.ceil(((xs.high - xs.low) * 56) / (plot.right - plot.left))).map((e) => ({
    at: x(10 ** e),
    label: formatNumber(10 ** e),
  }));
  const upward = steps(ys.low, ys.high, Math.ceil((ys.high - ys.low) / 7)).map((e) => ({
    at: y(10 ** e),
    label: scaled(10 ** e, prefixed("FLOP/s"), true),
  }));

  const [first, last] = [10 ** xs.low, 10 ** xs.high];
  const corners = [first, peak ? peak / bandwidth : last, last];
  const roof = corners
    .map((intensity) => `${x(intensity)},${y(Math.min(intensity * bandwidth, peak ?? Infinity))}`)
    .join(" ");
  const slope =
    (Math.atan2(y(corners[1] * bandwidth) - y(first * bandwidth), x(corners[1]) - x(first)) * 180) / Math.PI;
  const longest = largest(dots.map((dot) => dot.row.total_ns)) || 1;
  /** @param {Dot} dot */
  const mark = ({ row, intensity, speed }) => {
    const tip = `${row.short_name}\n${formatFlopRate(speed)} at ${formatNumber(intensity)} FLOPs a byte, ${formatDuration(row.total_ns)} in all`;
    const kind = row.findings.some((finding) => finding.actionable) ? "dot more" : "dot read";
    const circle = svg("circle", {
      class: kind,
      cx: x(intensity),
      cy: y(speed),
      r: 3.5 + 6 * Math.sqrt(row.total_ns / longest),
    });
    // The table reaches the same pages by keyboard, without hundreds of tab stops.
    return svg("a", { href: entryAddress(row), tabindex: -1, "data-tip": tip, "aria-label": tip }, circle);
  };
  return svg(
    "svg",
    { width, height: chartHeight, role: "group", "aria-label": "Roofline" },
    svg("polygon", { class: "under-roof", points: `${plot.left},${plot.bottom} ${roof} ${plot.right},${plot.bottom}` }),
    axes(plot, across, upward, "FLOPs for each DRAM byte"),
    svg("polyline", { class: "roof", points: roof }),
    svg(
      "text",
      { x: 10, y: -7, transform: `translate(${x(first)} ${y(first * bandwidth)}) rotate(${slope})` },
      `DRAM ${formatRate(bandwidth)}`,
    ),
    peak !== undefined &&
      svg("text", { x: plot.right, y: y(peak) + 15, "text-anchor": "end" }, `FP32 ${formatFlopRate(peak)}`),
    [...dots].sort((a, b) => b.row.total_ns - a.row.total_ns).map(mark),
  );
}

/**
 * @param {GpuModel} gpu
 * @param {Row[]} rows Those that ran on it.
 */
function rooflineCard(gpu, rows) {
  const dots = rows
    .flatMap((row) =>
      row.bytes_per_flop && row.bytes_per_flop > 0 && row.flops_per_second
        ? { row, intensity: 1 / row.bytes_per_flop, speed: row.flops_per_second }
        : [],
    )
    .slice(0, mostDots);
  const bandwidth = gpu.peak_bytes_per_second;
  const subtitle = "Under the slope, DRAM is the limit. A larger dot took more time.";
  if (!bandwidth || dots.length === 0) return null;
  const peak = gpu.peak_flops_per_second;
  const left = rows.length - dots.length;
  return card(
    [term("roofline"), rows[0].gpu && ` of ${rows[0].gpu}`],
    subtitle,
    responsive((width) => drawRoofline(dots, bandwidth, peak, width)),
    dots.some((dot) => dot.row.findings.some((finding) => finding.actionable)) &&
      legend([
        ["more", "Has something to try"],
        ["read", "Other kernels"],
      ]),
    footnote(
      dots.some((dot) => peak && dot.speed > peak) && "Tensor cores can exceed the FP32 roof. ",
      left > 0 &&
        `Not drawn: ${counted(left, "kernel")} with no counted FLOPs or ${dots.length === mostDots ? "little" : "no"} DRAM traffic.`,
    ),
  );
}

/**
 * One for each model of GPU.
 * @param {Run} run
 * @param {Row[]} rows
 */
export function rooflineCards(run, rows) {
  return run.gpu_models.map((gpu, index) =>
    rooflineCard(
      gpu,
      rows.filter((row) => row.gpu_model === index),
    ),
  );
}
