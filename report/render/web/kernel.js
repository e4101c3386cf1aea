// One kernel's page.
import { latestAddress } from "./address.js";
import { cacheStatesCard } from "./cache_states.js";
import { clientBars } from "./clients.js";
import { disclosure } from "./controls.js";
import { isTransfer, isUnsplit, loadKernel } from "./data.js";
import { card, emptyNote, footnote, h, notice, prose, sideBySide, stat } from "./dom.js";
import { findingItem } from "./findings.js";
import { counted, formatBytes, formatCount, formatDuration, signed } from "./format.js";
import { buffersCard, countersCard, launchCard, ranksCard, speedCard } from "./kernel_details.js";
import { footprintCard, kernelLinesCard } from "./kernel_lines.js";
import { nodesTable } from "./kernel_table.js";
import { entryAddress, graphLink, tableAddress } from "./links.js";
import { memoryDiagram } from "./memory_diagram.js";
import { placesCard, siteTensorsCard } from "./site_tables.js";
import { amount, figure, term } from "./terms.js";
import { waterfall } from "./waterfall.js";

/**
 * @param {Run} run
 * @param {Row} row
 */
function pager(run, row) {
  /**
   * @param {Row | undefined} target
   * @param {string} rel
   * @param {string} text
   */
  const link = (target, rel, text) =>
    target &&
    h("a", { class: "button", id: rel, rel, href: entryAddress(target), "data-tip": target.short_name }, text);
  return h(
    "nav",
    { class: "pager", "aria-label": "Kernels" },
    h("a", { href: latestAddress("") }, "← All kernels"),
    link(run.rows[row.index - 1], "prev", "Previous"),
    link(run.rows[row.index + 1], "next", "Next"),
  );
}

/**
 * @param {Run} run
 * @param {Kernel} kernel
 * @param {Row} row
 */
function kernelHeading(run, kernel, row) {
  const shapes = run.rows.filter((other) => other.name === row.name).length;
  const details = [
    row.shape && `grid × block ${row.shape.replace("x", " × ")}`,
    kernel.variant,
    row.gpu && `on ${row.gpu}`,
    kernel.kind !== "kernel" && kernel.kind,
    row.graph && ["a node of ", graphLink(row)],
    shapes > 1 &&
      !isTransfer(row) && [
        "one of ",
        h("a", { href: tableAddress({ search: row.short_name }) }, counted(shapes, "shape")),
      ],
  ].filter(Boolean);
  const mean = kernel.total_ns > 0 && kernel.launches > 0 ? kernel.total_ns / kernel.launches : undefined;
  return h(
    "div",
    { class: "kernel-heading" },
    h(
      "div",
      {},
      h("h1", { class: "name" }, kernel.short_name),
      h(
        "p",
        { class: "quiet" },
        details.map((detail, i) => [i > 0 && " · ", detail]),
      ),
      kernel.name !== kernel.short_name && disclosure("name", "Full name", h("pre", {}, kernel.name)),
    ),
    h(
      "div",
      { class: "stats" },
      stat(
        term("launch", "Launches"),
        formatCount(kernel.launches),
        `${formatCount(kernel.counted_launches)} counted live`,
      ),
      stat(term("time"), amount(mean, kernel.time_basis, formatDuration), "a launch"),
      stat(term("read"), figure(kernel, "total_read"), "all launches"),
      stat(term("written"), figure(kernel, "total_write"), "all launches"),
      isUnsplit(kernel) && stat(term("total"), figure(kernel, "total_dram"), "all launches"),
    ),
  );
}

/**
 * Where the ledger uses the lookups, its remainder shows the gap.
 * @param {Ledger} ledger
 */
function missCountsNote({ miss_counts: counts }) {
  if (counts?.used !== "fills") return null;
  return footnote(
    `L2's misses are taken from its fills, ${formatBytes(counts.by_fills)}, so the remainder is small by construction. `,
    `Its lookups count ${formatBytes(counts.by_lookups)}: a gap of ${signed(counts.gap, formatBytes)}.`,
  );
}

/**
 * @param {Kernel} kernel
 * @param {"read" | "write"} direction
 */
function ledgerCard(kernel, direction) {
  const lines = kernel.ledger[direction];
  const toLive = kernel.cold_to_live[direction];
  const name = direction === "read" ? "dram_read" : "dram_write";
  const verb = () => (direction === "read" ? "Read from DRAM" : term("written-while-running"));
  return card(
    direction === "read" ? "Where the reads came from" : "Where the writes went",
    [term("ledger", "A ledger"), " of one launch."],
    lines.length > 0
      ? waterfall(lines, direction, {
          last: [verb(), ", ", term("cold", "cold")],
          basis: kernel.cold.basis[name],
          atL2: kernel.flow[`l2_${direction}`],
          basisAtL2: kernel.flow.basis[`l2_${direction}`],
        })
      : emptyNote("Not known: ", prose(kernel.cold.missing[name] ?? "")),
    direction === "read" && missCountsNote(kernel.ledger),
    toLive.length > 0 && [
      h("h3", {}, "As your program ran it"),
      waterfall(toLive, direction, { last: [verb(), ", ", term("live", "live")], basis: kernel.live.basis[name] }),
    ],
  );
}

/**
 * @param {Run} run
 * @param {Row} row
 */
function programCards({ program }, row) {
  const sites = program?.sites.filter((site) => site.rows.includes(row)) ?? [];
  if (sites.length === 0) return null;
  const subtitle = sites.some((site) => site.rows.length > 1)
    ? "Totals over the run, together with the other entries of its shape."
    : "Totals over the run.";
  return [placesCard(sites, subtitle), siteTensorsCard(sites, subtitle)];
}

/**
 * @param {Run} run
 * @param {Row | undefined} row
 */
export async function kernelView(run, row) {
  if (!row) return null;
  const kernel = await loadKernel(run, row.index);
  const hasLedger = kernel.ledger.read.length + kernel.ledger.write.length > 0;
  const story =
    kernel.explanation.length + kernel.findings.length > 0 &&
    card(
      "What happened",
      null,
      h(
        "div",
        { class: "prose" },
        kernel.explanation.map((text) => h("p", {}, prose(text))),
      ),
      h(
        "div",
        { class: "findings" },
        kernel.findings.map((finding) => findingItem(finding)),
      ),
    );
  const nodes = nodesTable(run, row);
  const diagram = memoryDiagram(kernel);
  const clientScope =
    kernel.cold.dram_read === undefined
      ? ["One ", term("live", "live"), " launch."]
      : ["One ", term("cold", "cold"), " launch, deferred writes included."];
  const partial = kernel.ledger.partial || kernel.cold_to_live.partial;
  return [
    pager(run, row),
    kernelHeading(run, kernel, row),
    (story || diagram) && h("div", { class: story && diagram ? "columns wide-first" : "columns" }, story, diagram),
    nodes && card("Nodes", "Totals over all launches. Their bytes are part of the graph's.", nodes),
    kernelLinesCard(kernel),
    footprintCard(kernel),
    programCards(run, row),
    hasLedger && [partial && notice(partial), sideBySide(ledgerCard(kernel, "read"), ledgerCard(kernel, "write"))],
    cacheStatesCard(kernel),
    sideBySide(
      kernel.clients.length > 0 && card("By client", clientScope, clientBars(kernel.clients)),
      buffersCard(kernel),
    ),
    ranksCard(run, kernel),
    sideBySide(!isTransfer(kernel) && launchCard(kernel, row), speedCard(kernel)),
    countersCard(kernel),
  ];
}
