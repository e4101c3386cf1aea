// The first page: what matters most, then every kernel.
import { clientBars } from "./clients.js";
import { isTransfer, isUnsplit } from "./data.js";
import { card, emptyNote, footnote, h, notice, prose, sideBySide, stat } from "./dom.js";
import { topFindings } from "./findings.js";
import { counted, formatRanges } from "./format.js";
import { entryColumns, kernelTable } from "./kernel_table.js";
import { rooflineCards } from "./roofline.js";
import { Table } from "./table.js";
import { amount, figure, term } from "./terms.js";
import { timelineCard } from "./timeline.js";

/** @param {Run} run */
function runLine(run) {
  const first = run.processes[0];
  if (!first) return null;
  const facts = [
    first.devices[0]?.name,
    first.source ? `imported from ${first.source}` : `${first.mode} mode`,
    run.processes.length > 1 && counted(run.processes.length, "process", "processes"),
  ];
  return h(
    "p",
    { class: "run-line" },
    first.command && h("code", {}, first.command),
    h("span", {}, facts.filter(Boolean).join(" · ")),
  );
}

/** @param {Run} run */
function runNotices(run) {
  const texts = run.notices.map(({ text }) => text);
  if (texts.length === 0 && run.missing_ranks.length > 0)
    texts.push(`Missing ranks: ${formatRanges(run.missing_ranks)}.`);
  if (texts.length === 0 && !run.complete) texts.push("This recording is incomplete.");
  const rest = texts.slice(2);
  return [
    texts.slice(0, 2).map(notice),
    rest.length > 0 && h("details", {}, h("summary", {}, counted(rest.length, "more note")), rest.map(notice)),
  ];
}

/** @param {Run} run */
function totalsCard(run) {
  return card(
    [term("DRAM"), " bytes of the run"],
    null,
    h(
      "div",
      { class: "stats" },
      stat("Read", figure(run, "total_read")),
      stat("Written", figure(run, "total_write")),
      stat("Total", figure(run, "total_dram")),
    ),
    run.clients.length > 0
      ? clientBars(run.clients)
      : run.total_read === undefined &&
          emptyNote(isUnsplit(run) ? "Reads are not known: " : "Not known: ", prose(run.missing.total_read ?? "")),
  );
}

/** @param {Run} run */
function writeBacksNote({ total_write_by_others: bytes }) {
  if (bytes === undefined) return null;
  return footnote("During them, DRAM also wrote back ", amount(bytes, "estimated"), " that others had left in L2.");
}

/** @param {Run} run */
export function overviewView(run) {
  const kernels = run.rows.filter((row) => !isTransfer(row));
  const transfers = run.rows.filter(isTransfer);
  const [headline = "DRAM traffic of this run", ...rest] = run.verdict;
  const timeline = timelineCard(run);
  // A mode that gives no findings has the run's course to show instead.
  const lead =
    run.findings.length === 0 && timeline
      ? timeline
      : card("Top findings", null, run.findings.length > 0 ? topFindings(run) : emptyNote("No findings."));
  return [
    h(
      "div",
      { class: "verdict" },
      runLine(run),
      h("h1", {}, prose(headline)),
      rest.length > 0 && h("p", {}, prose(rest.join(" "))),
      runNotices(run),
    ),
    h("div", { class: "columns wide-first" }, lead, totalsCard(run)),
    card(
      "Kernels",
      "Totals over all launches. Open a kernel to see where its bytes came from.",
      kernels.length > 0 ? kernelTable(kernels) : emptyNote("No kernel was recorded."),
    ),
    sideBySide(...rooflineCards(run, kernels), lead !== timeline && timeline),
    transfers.length > 0 &&
      card(
        "Copies and memsets",
        null,
        new Table(entryColumns("Transfer", transfers), 8).show(transfers),
        writeBacksNote(run),
      ),
  ];
}
