// Numbers as text, by the same rules as base/units.cpp.

const grouped = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const threeDigits = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });

/**
 * @param {number} value
 * @param {string[]} units
 * @param {boolean} [round] Drops trailing zeros, for an axis.
 */
export function scaled(value, units, round = false) {
  let unit = 0;
  for (; Math.abs(value) >= 999.5 && unit + 1 < units.length; unit++) value /= 1000;
  const decimals = unit === 0 || Math.abs(value) >= 99.95 ? 0 : Math.abs(value) >= 9.995 ? 1 : 2;
  return `${round ? Number(value.toPrecision(4)) : value.toFixed(decimals)}\u00a0${units[unit]}`.replace("-", "−");
}

/** @param {string} unit */
export function prefixed(unit) {
  return ["", "k", "M", "G", "T", "P"].map((prefix) => prefix + unit);
}

export const timeUnits = ["ns", "µs", "ms", "s"];

/** @param {number} count */
export function formatCount(count) {
  return grouped.format(Math.abs(count) < 0.5 ? 0 : count).replace("-", "−");
}

/** @param {number} value */
export function formatNumber(value) {
  return Math.abs(value) >= 100 ? formatCount(value) : threeDigits.format(value);
}

/** @param {number} bytes */
export function formatBytes(bytes) {
  return Math.abs(bytes) < 99999.5 ? `${formatCount(bytes)}\u00a0B` : scaled(bytes, prefixed("B"));
}

/** @param {number} nanoseconds */
export function formatDuration(nanoseconds) {
  return scaled(nanoseconds, timeUnits);
}

/** @param {number} bytesPerSecond */
export function formatRate(bytesPerSecond) {
  return scaled(bytesPerSecond, prefixed("B/s"));
}

/** @param {number} flopsPerSecond */
export function formatFlopRate(flopsPerSecond) {
  return scaled(flopsPerSecond, prefixed("FLOP/s"));
}

/** @param {number} fraction */
export function formatPercent(fraction) {
  return `${(fraction * 100).toFixed(Math.abs(fraction) < 0.0995 ? 1 : 0)}%`.replace("-", "−");
}

/**
 * @param {number} value
 * @param {(value: number) => string} format
 */
export function signed(value, format) {
  return (value > 0 ? "+" : "") + format(value);
}

/** @param {number} bytes */
export function formatSignedBytes(bytes) {
  return signed(bytes, formatBytes);
}

/**
 * @param {number} low
 * @param {number} high
 * @param {(value: number) => string} format
 */
export function formatSpan(low, high, format) {
  return format(low) === format(high) ? `all ${format(low)}` : `${format(low)} to ${format(high)}`;
}

/**
 * @param {number} count
 * @param {string} one
 * @param {string} [many]
 */
export function counted(count, one, many = `${one}s`) {
  return `${formatCount(count)} ${count === 1 ? one : many}`;
}

/**
 * "0–3, 7"
 * @param {number[]} numbers In rising order.
 */
export function formatRanges(numbers) {
  /** @type {number[][]} */
  const runs = [];
  for (const number of numbers) {
    const last = runs.at(-1);
    if (last?.[1] === number - 1) last[1] = number;
    else runs.push([number, number]);
  }
  return runs.map(([first, last]) => (first === last ? `${first}` : `${first}–${last}`)).join(", ");
}
