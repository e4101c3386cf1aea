import { axes, chartHeight, plotArea, steps } from "./axes.js";
import { card, footnote, legend, responsive, svg } from "./dom.js";
import { counted, formatDuration, formatFlopRate, formatNumber, formatRate, prefixed, scaled } from "./format.js";
import { entryAddress, entryDetails } from "./links.js";
import { term } from "./terms.js";

const mostDots = 400;
const mostMajorDots = 16;

/** @typedef {{ row: Row, intensity: number, speed: number, isMajor: boolean }} Dot */

/**
 * Whole decades that hold every value.
 * @param {number[]} values
 */
function decades(values) {
  const exponents = values.map(Math.log10);
  return { low: Math.floor(Math.min(...exponents) - 0.1), high: Math.ceil(Math.max(...exponents) + 0.1) };
}

/** @typedef {{ cx: number, cy: number, r: number }} Disc */

/**
 * Kernels of one kind often share a spot, and each must be free to pick.
 * @param {Disc} disc
 * @param {Disc[]} others
 * @param {import("./axes.js").Plot} plot
 */
function nearestFreePlace(disc, others, plot) {
  /** @param {Disc} place */
  const isFree = ({ cx, cy, r }) =>
    others.every((other) => Math.hypot(other.cx - cx, other.cy - cy) >= other.r + r - 1);
  if (isFree(disc)) return disc;
  for (let turn = 1; turn < 1000; turn++) {
    const [distance, angle] = [2 * Math.sqrt(turn), 2.4 * turn];
    const place = { cx: disc.cx + distance * Math.cos(angle), cy: disc.cy + distance * Math.sin(angle), r: disc.r };
    const isInside = place.cx > plot.left && place.cx < plot.right && place.cy > plot.top && place.cy < plot.bottom;
    if (isInside && isFree(place)) return place;
  }
  return disc;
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
  const longest = dots[0].row.total_ns;
  /** @type {Disc[]} */
  const placed = [];
  /** @param {Dot} dot */
  const mark = ({ row, intensity, speed, isMajor }) => {
    const name = [row.short_name, ...entryDetails(row)].join(" · ");
    const tip = `${name}\n${formatFlopRate(speed)} at ${formatNumber(intensity)} FLOPs a byte, ${formatDuration(row.total_ns)} in all`;
    const colour = row.findings.some((finding) => finding.actionable) ? "more" : "read";
    const own = { cx: x(intensity), cy: y(speed), r: isMajor ? 4 + 6 * Math.sqrt(row.total_ns / longest) : 2.5 };
    const disc = isMajor ? nearestFreePlace(own, placed, plot) : own;
    if (isMajor) placed.push(disc);
    const circle = svg("circle", { class: isMajor ? `dot ${colour}` : "dot minor rest", ...disc });
    // The table reaches the same pages by keyboard, without hundreds of tab stops.
    return [
      svg("a", { href: entryAddress(row), tabindex: -1, "data-tip": tip, "aria-label": tip }, circle),
      disc !== own && svg("line", { class: "leader", x1: disc.cx, y1: disc.cy, x2: own.cx, y2: own.cy }),
    ];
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
    dots.filter((dot) => !dot.isMajor).map(mark),
    dots.filter((dot) => dot.isMajor).map(mark),
  );
}

/**
 * The longest first. The axes need not stretch to kernels that together take next to no time.
 * @param {Row[]} rows
 */
function rooflineDots(rows) {
  const known = rows.flatMap((row) =>
    row.bytes_per_flop && row.bytes_per_flop > 0 && row.flops_per_second
      ? { row, intensity: 1 / row.bytes_per_flop, speed: row.flops_per_second }
      : [],
  );
  known.sort((a, b) => b.row.total_ns - a.row.total_ns);
  const time = known.reduce((sum, { row }) => sum + row.total_ns, 0);
  let covered = 0;
  const drawn = known.filter(({ row }, i) => i < mostDots && (covered += row.total_ns) - row.total_ns < 0.99 * time);
  const dots = drawn.map((dot, i) => ({ ...dot, isMajor: i < mostMajorDots }));
  return { dots, tooShort: known.length - dots.length, uncounted: rows.length - known.length };
}

/**
 * @param {GpuModel} gpu
 * @param {Row[]} rows Those that ran on it.
 */
function rooflineCard(gpu, rows) {
  const { dots, tooShort, uncounted } = rooflineDots(rows);
  const bandwidth = gpu.peak_bytes_per_second;
  const subtitle =
    "Under the slope, DRAM is the limit. A larger dot took more time. One that had to make room points to its place.";
  if (!bandwidth || dots.length === 0) return null;
  const peak = gpu.peak_flops_per_second;
  /** @type {[string, string, boolean][]} */
  const colours = [
    [
      "more",
      "Has something to try",
      dots.some((dot) => dot.isMajor && dot.row.findings.some((each) => each.actionable)),
    ],
    ["read", "The longest shapes", true],
    ["rest", "Shorter ones", dots.length > mostMajorDots],
  ];
  const left = [
    tooShort > 0 && `the ${counted(tooShort, "shortest shape")}`,
    uncounted > 0 && `${counted(uncounted, "shape")} with no counted FLOPs or no DRAM traffic`,
  ].filter(Boolean);
  return card(
    [term("roofline"), rows[0].gpu && ` of ${rows[0].gpu}`],
    subtitle,
    responsive((width) => drawRoofline(dots, bandwidth, peak, width)),
    legend(colours.flatMap(([kind, name, isUsed]) => (isUsed ? [[kind, name]] : []))),
    footnote(
      dots.some((dot) => peak && dot.speed > peak) && [
        term("tensor-cores"),
        " can exceed the ",
        term("FP32"),
        " roof. ",
      ],
      left.length > 0 && `Not drawn: ${left.join(", and ")}.`,
    ),
  );
}

/**
 * One for each model of GPU.
 * @param {Run} run
 */
export function rooflineCards(run) {
  return run.gpu_models.map((gpu, index) =>
    rooflineCard(
      gpu,
      run.rows.filter((row) => row.gpu_model === index && row.kind === "kernel"),
    ),
  );
}
