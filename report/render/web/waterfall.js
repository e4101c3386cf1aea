import { bar, h, track } from "./dom.js";
import { formatSignedBytes } from "./format.js";
import { amount, term } from "./terms.js";

/**
 * Signed lines, each starting where the one before ended, and their sum.
 * @param {LedgerLine[]} lines
 * @param {"read" | "write"} direction
 * @param {{ first?: Child, last: Child, basis?: Basis, atL2?: number, basisAtL2?: Basis }} ends Names for the starting amount and the sum.
 *   `atL2` is shown as a subtotal, after the lines that lead to it.
 */
export function waterfall(lines, direction, ends) {
  let level = 0;
  const stairs = lines.map((line) => ({ line, from: level, to: (level += line.bytes) }));
  const low = Math.min(0, ...stairs.map((stair) => stair.to));
  const high = Math.max(0, ...stairs.map((stair) => stair.to));
  /** @param {number} bytes */
  const at = (bytes) => (bytes - low) / (high - low);
  /**
   * @param {Child} name
   * @param {string} kind
   * @param {number} from
   * @param {number} to
   * @param {Child} value
   */
  const row = (name, kind, from, to, value) =>
    h(
      "tr",
      { class: kind === direction ? "level" : undefined },
      h("th", { scope: "row" }, name),
      h("td", { class: "plot" }, track(bar(kind, at(from), at(to)))),
      h("td", { class: "numeric" }, value),
    );

  const rows = stairs.map(({ line, from, to }, i) => {
    if (i === 0) return row(ends.first ?? term(line.cause), direction, from, to, amount(line.bytes, line.basis));
    if (Math.abs(line.bytes) < 0.5) return null;
    const kind =
      line.cause === "remainder" ? "rest" : line.cause === "deferred" ? "deferred" : line.bytes > 0 ? "more" : "less";
    return row(term(line.cause), kind, from, to, amount(line.bytes, line.basis, formatSignedBytes));
  });
  const lastAboveL2 = stairs.map(({ to }) => Math.abs(to - (ends.atL2 ?? NaN)) <= lines.length).indexOf(true);
  if (lastAboveL2 > 0 && rows.slice(lastAboveL2 + 1).some(Boolean)) {
    const subtotal = row(
      ["Sent to ", term("L2")],
      direction,
      0,
      stairs[lastAboveL2].to,
      amount(ends.atL2, ends.basisAtL2),
    );
    subtotal.classList.add("subtotal");
    rows.splice(lastAboveL2 + 1, 0, subtotal);
  }
  return h(
    "table",
    { class: "waterfall" },
    h("tbody", {}, rows),
    h("tfoot", {}, row(ends.last, direction, 0, level, amount(level, ends.basis))),
  );
}
