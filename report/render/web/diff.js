// The page of `dramlens diff`.
import { card, emptyNote, fill, footnote, h, notice, sideBySide, stat } from "./dom.js";
import { counted, formatBytes, formatCount, formatDuration, formatPercent, signed } from "./format.js";
import { checkBox, searchBox } from "./table.js";
import { figure, term } from "./terms.js";
import { waterfall } from "./waterfall.js";

const bothSides = /** @type {const} */ (["old", "new"]);

/** @type {Record<string, string>} */
const matchReasons = {
  user: "paired by you",
  name: "same name, other launch shape",
  tuning: "same name but for its numbers",
  function: "same function",
  nvtx: "same NVTX range",
};

/**
 * @param {Change} change
 * @param {(value: number) => string} format
 */
function changeTag({ delta, old = 0, noise = 0, significant }, format) {
  if (delta === undefined) return null;
  if (!significant)
    return h(
      "span",
      { class: "tag", "data-tip": `A difference of up to ${format(noise)} can be noise.` },
      "within noise",
    );
  const share = old > noise ? ` (${signed(delta / old, formatPercent)})` : "";
  return h("span", { class: delta > 0 ? "tag worse" : "tag better" }, signed(delta, format) + share);
}

/**
 * @param {Child} name
 * @param {Change} change
 * @param {readonly ("old" | "new")[]} sides
 * @param {(value: number) => string} [format]
 */
function changeStat(name, change, sides, format = formatBytes) {
  const figures = sides.map((side, i) => [i > 0 && h("span", { class: "quiet" }, " → "), figure(change, side, format)]);
  return stat(name, figures, changeTag(change, format));
}

/**
 * @param {Change} change
 * @param {"read" | "write"} direction
 */
function causesOf(change, direction) {
  if (change.causes.length === 0) return null;
  const lines = [
    { cause: "old", bytes: change.old ?? 0, basis: change.basis.old },
    ...change.causes.map((line) => /** @type {LedgerLine} */ ({ ...line, basis: "derived" })),
  ];
  return h(
    "div",
    {},
    h("h3", {}, direction === "read" ? "Why the reads changed" : "Why the writes changed"),
    waterfall(lines, direction, { first: "Old", last: "New", basis: change.basis.new }),
  );
}

/** @param {DiffEntry} entry */
function diffCard(entry) {
  const labels = [...new Set([entry.old?.label, entry.new?.label])].filter(Boolean);
  const launches = [...new Set([entry.old?.launches, entry.new?.launches])].flatMap((count) =>
    count === undefined ? [] : formatCount(count),
  );
  const state = term(entry.traffic, entry.traffic);
  const names = [
    ...(entry.old?.names ?? []).map((name) => `old: ${name}`),
    ...(entry.new?.names ?? []).map((name) => `new: ${name}`),
  ];
  const sides = bothSides.filter((side) => entry[side]);
  const reason = matchReasons[entry.matched_by ?? ""];
  const liveChanged =
    entry.traffic === "cold" && (entry.live_dram_read.significant || entry.live_dram_write.significant);
  return card(
    [h("span", { class: "name" }, labels.join(" → ")), " ", h("span", { class: "tag" }, entry.status)],
    [
      `${launches.join(" → ")} ${launches.join() === "1" ? "launch" : "launches"} · figures of ${entry.per === "launch" ? "one launch" : "all launches"}, `,
      state,
      entry.traffic === "cold" && ", deferred writes included",
      reason && ` · ${reason}`,
    ],
    h(
      "div",
      { class: "stats changes" },
      changeStat("Time", entry.time_ns, sides, formatDuration),
      changeStat("DRAM read", entry.dram_read, sides),
      changeStat("DRAM written", entry.dram_write, sides),
      changeStat("DRAM total", entry.dram_total, sides),
    ),
    sideBySide(causesOf(entry.dram_read, "read"), causesOf(entry.dram_write, "write")),
    liveChanged &&
      footnote(
        term("live"),
        ": read ",
        changeTag(entry.live_dram_read, formatBytes),
        " written ",
        changeTag(entry.live_dram_write, formatBytes),
      ),
    h("details", {}, h("summary", {}, "Full names"), h("pre", {}, names.join("\n"))),
  );
}

/** @param {Diff} diff */
export function diffView(diff) {
  const pageSize = 20;
  const list = h("div", { class: "stack" });
  const more = h("button", { class: "more", onclick: () => show(list.children.length + pageSize) });
  /** @param {number} count */
  const show = (count) => {
    const found = diff.kernels.filter((entry) => {
      const words = [entry.old, entry.new].flatMap((side) => (side ? [side.label, ...side.names] : []));
      return (unchanged.input.checked || entry.status !== "unchanged") && search.matches(words.join("\n"));
    });
    fill(
      list,
      found.slice(0, count).map(diffCard),
      found.length === 0 &&
        emptyNote(search.element.value ? "Nothing matches." : "Nothing changed by more than the noise."),
    );
    more.hidden = found.length <= count;
    more.textContent = `Show more (${formatCount(found.length - count)} left)`;
  };
  const search = searchBox("Search names", () => show(pageSize));
  const unchanged = checkBox("Show those within noise", () => show(pageSize));
  show(pageSize);
  /** @param {string} status */
  const tally = (status) => diff.kernels.filter((entry) => entry.status === status).length;
  const { total } = diff;
  return [
    h(
      "div",
      { class: "verdict" },
      h("p", { class: "run-line" }, h("code", {}, diff.old), "→", h("code", {}, diff.new)),
      h(
        "h1",
        {},
        `${counted(tally("changed"), "entry", "entries")} changed, ${tally("added")} added, ${tally("removed")} removed, ${tally("unchanged")} within noise.`,
      ),
      diff.warnings.map(notice),
    ),
    card(
      "Whole run",
      null,
      h(
        "div",
        { class: "stats changes" },
        changeStat("Kernel time", total.time_ns, bothSides, formatDuration),
        changeStat("DRAM read", total.dram_read, bothSides),
        changeStat("DRAM written", total.dram_write, bothSides),
        changeStat("DRAM total", total.dram_total, bothSides),
      ),
    ),
    h("div", { class: "controls" }, search.element, unchanged.element),
    h("div", {}, list, more),
  ];
}
