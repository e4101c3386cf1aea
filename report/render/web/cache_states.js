// One kernel's bytes cold, warm and live, side by side.
import { largest } from "./data.js";
import { bar, card, footnote, h, legend, prose, track } from "./dom.js";
import { counted, formatBytes, formatSpan } from "./format.js";
import { figure, term, termLabel } from "./terms.js";

const cacheStates = /** @type {const} */ (["cold", "warm", "live"]);

/**
 * @param {Traffic} traffic
 * @param {"read" | "write"} direction
 * @param {number} most
 */
function stateCell(traffic, direction, most) {
  const name = direction === "read" ? "dram_read" : "dram_write";
  const bytes = Math.max(0, traffic[name] ?? 0);
  const spread = traffic[name] === undefined ? undefined : traffic[`${direction}_spread`];
  const deferred =
    direction === "write" && (traffic.dram_write_deferred ?? 0) >= 1 ? (traffic.dram_write_deferred ?? 0) : 0;
  const range =
    spread &&
    (spread.samples > 1
      ? `${counted(spread.samples, "raw reading")}: ${formatSpan(spread.low, spread.high, formatBytes)}`
      : "one reading");
  return h(
    "td",
    {},
    h(
      "p",
      {},
      h("strong", {}, figure(traffic, name)),
      deferred > 0 && [" + ", figure(traffic, "dram_write_deferred"), " ", term("deferred", "deferred")],
    ),
    track(
      bar(direction, 0, bytes / most),
      bar("deferred", bytes / most, (bytes + deferred) / most),
      spread && spread.low < most && bar("whisker", spread.low / most, spread.high / most),
    ),
    h("small", {}, range),
  );
}

/** @param {Traffic} traffic Without reads or writes. */
function unsplitCell(traffic) {
  const reason = prose(traffic.missing.dram_read ?? "");
  return traffic.dram_total === undefined
    ? h("td", { colspan: 2, class: "quiet" }, "Not known: ", reason)
    : h(
        "td",
        { colspan: 2 },
        h("strong", {}, figure(traffic, "dram_total")),
        h("span", { class: "quiet" }, " in all: ", reason),
      );
}

/** @param {Kernel} kernel */
export function cacheStatesCard(kernel) {
  const all = cacheStates.map((state) => kernel[state]);
  const means = largest(
    all.flatMap((traffic) => [traffic.dram_read, (traffic.dram_write ?? 0) + (traffic.dram_write_deferred ?? 0)]),
  );
  // One stray reading must not squeeze the bars to nothing.
  const most = Math.max(
    means,
    Math.min(2 * means, largest(all.flatMap((traffic) => [traffic.read_spread?.high, traffic.write_spread?.high]))),
  );
  const rows = cacheStates.map((state) => {
    const traffic = kernel[state];
    const unknown = traffic.dram_read === undefined && traffic.dram_write === undefined;
    const cells = unknown
      ? unsplitCell(traffic)
      : [stateCell(traffic, "read", most), stateCell(traffic, "write", most)];
    return h("tr", {}, h("th", { scope: "row" }, term(state)), cells);
  });
  const headings = ["L2 state", term("read"), term("written-while-running")].map((title) =>
    h("th", { scope: "col" }, title),
  );
  return card(
    "Cold, warm and live",
    "The same launch moves different bytes, depending on what L2 already holds.",
    h("table", { class: "states" }, h("thead", {}, h("tr", {}, headings)), h("tbody", {}, rows)),
    means > 0 &&
      legend([
        ["read", "Read"],
        ["write", termLabel("written-while-running")],
        ["deferred", term("deferred", "Written after it")],
        ["whisker", term("spread")],
      ]),
    cacheStates.map((state) => kernel[state].caveat && footnote(`${termLabel(state)}: `, prose(kernel[state].caveat))),
  );
}
