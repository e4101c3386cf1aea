// What the roofline and the timeline share.
import { svg } from "./dom.js";

/** @typedef {{ at: number, label: string }} Tick */
/** @typedef {{ left: number, right: number, top: number, bottom: number }} Plot */

export const chartHeight = 300;

/**
 * @param {number} width
 * @param {number} left Room for the labels of the y axis.
 * @returns {Plot}
 */
export function plotArea(width, left) {
  return { left, right: width - 22, top: 12, bottom: chartHeight - 44 };
}

/**
 * A step of 1, 2 or 5 times a power of ten that cuts `span` into at most `count` parts.
 * @param {number} span
 * @param {number} count
 */
export function roundStep(span, count) {
  const power = 10 ** Math.floor(Math.log10(span / count));
  return power * ([1, 2, 5].find((factor) => factor * power * count >= span) ?? 10);
}

/**
 * @param {number} from
 * @param {number} to
 * @param {number} step
 */
export function steps(from, to, step) {
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step + 1e-9) - first + 1 }, (_, i) => (first + i) * step);
}

/**
 * @param {Plot} plot
 * @param {Tick[]} across
 * @param {Tick[]} upward
 * @param {string} title Of the x axis.
 */
export function axes(plot, across, upward, title) {
  return svg(
    "g",
    { class: "axes" },
    upward.map(({ at, label }) => [
      svg("line", { x1: plot.left, x2: plot.right, y1: at, y2: at }),
      svg("text", { x: plot.left - 8, y: at + 4, "text-anchor": "end" }, label),
    ]),
    across.map(({ at, label }) => [
      svg("line", { x1: at, x2: at, y1: plot.bottom, y2: plot.bottom + 5 }),
      svg("text", { x: at, y: plot.bottom + 19, "text-anchor": "middle" }, label),
    ]),
    svg("text", { x: (plot.left + plot.right) / 2, y: plot.bottom + 39, "text-anchor": "middle" }, title),
  );
}
