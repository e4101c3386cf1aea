// The page of `dramlens diff`.
import { addressOf, latestAddress } from "./address.js";
import { choice, disclosure, Pager, searchBox } from "./controls.js";
import { card, emptyNote, fill, footnote, h, notice, prose, sideBySide, stat } from "./dom.js";
import { counted, formatBytes, formatCount, formatDuration, formatPercent, signed } from "./format.js";
import { amount, figure, term } from "./terms.js";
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
 * @param {string} subject
 */
function causesOf(change, direction, subject) {
  if (change.causes.length === 0) return null;
  const lines = [
    { cause: "old", bytes: change.old ?? 0, basis: change.basis.old },
    ...change.causes.map((line) => /** @type {LedgerLine} */ ({ ...line, basis: "derived" })),
  ];
  return h(
    "div",
    {},
    h("h3", {}, `Why ${subject} changed`),
    waterfall(lines, direction, { first: "Old", last: "New", basis: change.basis.new }),
  );
}

/**
 * Those of one launch, or of all where their number differs.
 * @param {DiffEntry} entry
 */
function causeCharts(entry) {
  const isOverRun = entry.per === "launch" && entry.old?.launches !== entry.new?.launches;
  const changes = isOverRun ? entry.all_launches : entry;
  const of = isOverRun ? " of all launches" : "";
  const read = causesOf(changes.dram_read, "read", `the reads${of}`);
  const written = causesOf(changes.dram_write, "write", `the writes${of}`);
  return sideBySide(read, written, !read && !written && causesOf(changes.dram_total, "read", `the bytes${of}`));
}

/**
 * @param {DiffEntry} entry
 * @param {number} index
 */
function diffCard(entry, index) {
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
    [
      h("a", { class: "name", href: addressOf(`entry/${index}`) }, labels.join(" → ")),
      " ",
      h("span", { class: "tag" }, entry.status),
    ],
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
      changeStat(term("read"), entry.dram_read, sides),
      changeStat(term("written"), entry.dram_write, sides),
      changeStat(term("total"), entry.dram_total, sides),
    ),
    causeCharts(entry),
    sides.map((side) => entry[side]?.caveat && footnote(`In the ${side} run: `, prose(entry[side].caveat))),
    liveChanged &&
      footnote(
        term("live"),
        ": read ",
        changeTag(entry.live_dram_read, formatBytes),
        " written ",
        changeTag(entry.live_dram_write, formatBytes),
      ),
    disclosure(`names-${index}`, "Full names", h("pre", {}, names.join("\n"))),
  );
}

/**
 * @param {Diff} diff
 * @param {DiffEntry | undefined} entry
 */
export function changeView(diff, entry) {
  if (!entry) return null;
  return [
    h("nav", { class: "pager", "aria-label": "Entries" }, h("a", { href: latestAddress("") }, "← All changes")),
    h("h1", {}, `From ${diff.old} to ${diff.new}`),
    diffCard(entry, diff.kernels.indexOf(entry)),
  ];
}

/** @param {Diff} diff */
function stepChangeCard({ step, gone }) {
  if (!step) return null;
  const lost = gone.map(({ id, text, step_bytes }) =>
    h("p", {}, h("b", {}, "Gone: "), term(id), ", ", amount(step_bytes, "estimated"), " a step. ", prose(text)),
  );
  return card("A step", null, h("div", { class: "prose" }, h("p", {}, step.text), lost));
}

/** @param {Diff} diff */
export function diffView(diff) {
  const list = h("div", { class: "stack" });
  const draw = () => {
    const status = shown.input.value;
    const found = [...diff.kernels.entries()].filter(([, entry]) => {
      const words = [entry.old, entry.new].flatMap((side) => (side ? [side.label, ...side.names] : []));
      const isChosen = status === "any" ? entry.status !== "unchanged" : status === "all" || entry.status === status;
      return isChosen && search.matches(words.join("\n"));
    });
    const isFiltered = search.element.value || status !== "any";
    fill(
      list,
      pager.cut(found).map(([index, entry]) => diffCard(entry, index)),
      found.length === 0 && emptyNote(isFiltered ? "Nothing matches." : "Nothing changed by more than the noise."),
    );
  };
  /** @param {string} status */
  const tally = (status) => diff.kernels.filter((entry) => entry.status === status).length;
  /** @type {[string, string][]} */
  const statuses = [
    ["any", "Every difference"],
    ["changed", `Changed (${tally("changed")})`],
    ["added", `Added (${tally("added")})`],
    ["removed", `Removed (${tally("removed")})`],
    ["unchanged", `Within noise (${tally("unchanged")})`],
    ["all", "All"],
  ];
  const pager = new Pager("entries", 20, draw);
  const search = searchBox("Search names", draw);
  const shown = choice("status", "Show", statuses, draw);
  draw();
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
      bothSides.map((side) => diff.caveats[side].map((caveat) => notice(`In the ${side} run: ${caveat}`))),
    ),
    stepChangeCard(diff),
    card(
      "Whole run",
      null,
      h(
        "div",
        { class: "stats changes" },
        changeStat("Kernel time", total.time_ns, bothSides, formatDuration),
        changeStat(term("read"), total.dram_read, bothSides),
        changeStat(term("written"), total.dram_write, bothSides),
        changeStat(term("total"), total.dram_total, bothSides),
      ),
    ),
    h("div", { class: "controls" }, search.element, shown.element),
    h("div", {}, list, pager.element),
  ];
}
