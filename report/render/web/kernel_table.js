// The run's kernels, or its copies and memsets, as a table.
import { groupBy, isUnsplit, largest } from "./data.js";
import { bar, gauge, h } from "./dom.js";
import { counted, formatBytes, formatCount, formatDuration, formatPercent } from "./format.js";
import { checkBox, searchBox, Table } from "./table.js";
import { amount, figure, termLabel, termMeaning } from "./terms.js";

/** @param {Row} row */
export function entryAddress(row) {
  return `#/kernel/${row.index}`;
}

/**
 * The name, and what tells the entry from others of that name.
 * @param {Row} row
 */
export function entryLink(row) {
  const details = [
    row.shares_name && row.shape.replace("x", " × "),
    row.variant,
    row.gpu && `on ${row.gpu}`,
    row.graph && `in ${row.graph}`,
  ].filter(Boolean);
  return h(
    "span",
    { class: "entry" },
    h("a", { class: "name", href: entryAddress(row) }, row.short_name),
    details.length > 0 && [" ", h("small", {}, details.join(" · "))],
  );
}

/** @param {Row} row */
function totalBytes(row) {
  return row.total_read === undefined && row.total_write === undefined
    ? row.total_dram
    : (row.total_dram ?? (row.total_read ?? 0) + (row.total_write ?? 0));
}

/** @param {Row} row */
function findingTags(row) {
  const actionable = row.findings.filter((finding) => finding.actionable);
  return actionable.map((finding) => [
    " ",
    h("span", { class: "tag warn", "data-tip": finding.text }, termLabel(finding.id)),
  ]);
}

/**
 * @param {string} title
 * @param {Row[]} rows
 * @returns {Column<Row>[]}
 */
export function entryColumns(title, rows) {
  const most = largest(rows.map(totalBytes));
  /** @param {Row} row */
  const share = (row) => {
    const read = (row.total_read ?? 0) / most;
    const bars = isUnsplit(row)
      ? bar("rest", 0, (row.total_dram ?? 0) / most)
      : [bar("read", 0, read), bar("write", read, read + (row.total_write ?? 0) / most)];
    return gauge(figure(row, "total_dram"), bars);
  };
  return [
    { title, key: (row) => row.short_name.toLowerCase(), cell: (row) => [entryLink(row), findingTags(row)] },
    {
      title: "Launches",
      numeric: true,
      optional: true,
      key: (row) => row.launches,
      cell: (row) => formatCount(row.launches),
    },
    {
      title: "Time",
      tip: "GPU time over all launches.",
      numeric: true,
      optional: true,
      key: (row) => row.total_ns,
      cell: (row) => amount(row.total_ns || undefined, undefined, formatDuration),
    },
    {
      title: "Read",
      tip: "DRAM bytes read over all launches.",
      numeric: true,
      key: (row) => row.total_read,
      cell: (row) => figure(row, "total_read"),
    },
    {
      title: "Written",
      tip: "DRAM bytes written over all launches.",
      numeric: true,
      key: (row) => row.total_write,
      cell: (row) => figure(row, "total_write"),
    },
    {
      title: "Total",
      tip: "Reads (blue) and writes (orange) together.",
      numeric: true,
      optional: !rows.some(isUnsplit),
      key: totalBytes,
      cell: share,
    },
    {
      title: "Of peak",
      tip: "DRAM bandwidth while it ran, against the device's peak.",
      numeric: true,
      optional: true,
      key: (row) => row.peak_fraction,
      cell: (row) => figure(row, "peak_fraction", formatPercent),
    },
  ];
}

/**
 * The launches of a row inside one range. Bytes are not recorded by range, so they are shared out by launches.
 * @param {Row} row
 * @param {NvtxShare} share
 * @returns {Row}
 */
function partOf(row, share) {
  const part = { ...row, basis: { ...row.basis }, launches: share.launches, total_ns: share.total_ns, nvtx: [share] };
  for (const name of /** @type {const} */ (["total_read", "total_write", "total_dram"])) {
    const total = row[name];
    if (total === undefined || share.launches === row.launches) continue;
    part[name] = (total * share.launches) / row.launches;
    part.basis[name] = "estimated";
  }
  return part;
}

/** @param {Row[]} rows */
function sectionsByRange(rows) {
  const parts = rows.flatMap((row) => (row.nvtx.length > 0 ? row.nvtx.map((share) => partOf(row, share)) : row));
  const graphs = new Set(rows.filter((row) => row.kind === "graph").map((row) => row.name));
  const sections = [...groupBy(parts, (row) => row.nvtx[0]?.path ?? "")].map(([path, items]) => {
    // A whole graph already includes its nodes.
    const summable = items.filter((row) => !graphs.has(row.graph));
    const bytes = summable.reduce((sum, row) => sum + (totalBytes(row) ?? 0), 0);
    const time = summable.reduce((sum, row) => sum + row.total_ns, 0);
    const facts = [counted(items.length, "kernel"), formatDuration(time), bytes > 0 && `about ${formatBytes(bytes)}`];
    const heading = [
      h("span", { class: "name" }, path || "Outside any range"),
      h("small", {}, facts.filter(Boolean).join(" · ")),
    ];
    return { id: path, items, bytes, heading };
  });
  return sections.sort((a, b) => b.bytes - a.bytes);
}

/** @param {Row[]} rows */
export function kernelTable(rows) {
  const table = new Table(entryColumns("Kernel", rows), 15);
  const tally = h("span", { class: "quiet", role: "status" });
  const update = () => {
    const found = rows.filter((row) => {
      if (troubled.input.checked && !row.findings.some((finding) => finding.actionable)) return false;
      const findings = row.findings.map((finding) => `${finding.id} ${termLabel(finding.id)}`);
      return search.matches(
        [row.name, row.short_name, row.graph, ...row.nvtx.map((share) => share.path), ...findings].join("\n"),
      );
    });
    tally.textContent =
      (found.length < rows.length ? `${formatCount(found.length)} of ` : "") + counted(rows.length, "kernel");
    if (byRange.input.checked) table.showSections(sectionsByRange(found));
    else table.show(found);
  };
  const search = searchBox("Search names, ranges, findings", update);
  const byRange = checkBox("Group by NVTX range", update);
  const troubled = checkBox("Only with something to try", update);
  byRange.element.dataset.tip = termMeaning("nvtx");
  update();
  const hasRanges = rows.some((row) => row.nvtx.some((share) => share.path));
  const hasAdvice = rows.some((row) => row.findings.some((finding) => finding.actionable));
  return [
    h("div", { class: "controls" }, search.element, hasRanges && byRange.element, hasAdvice && troubled.element, tally),
    table.element,
  ];
}
