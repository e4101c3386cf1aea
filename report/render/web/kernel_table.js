// The run's kernels, or its copies and memsets, as a table.
import { changeSetting } from "./address.js";
import { checkBox, choice, searchBox } from "./controls.js";
import { groupBy, isTransfer, isUnsplit, largest } from "./data.js";
import { bar, gauge, h } from "./dom.js";
import { counted, formatCount, formatDuration, formatPercent } from "./format.js";
import { entryLink } from "./links.js";
import { byKernel, byRange, byShape, sumRow, totalBytes } from "./row_groups.js";
import { Table } from "./table.js";
import { amount, figure, termLabel, termMeaning } from "./terms.js";

/** @param {Row} row */
function findingTags(row) {
  const actionable = row.findings.filter((finding) => finding.actionable);
  return [...groupBy(actionable, (finding) => finding.id)].map(([id, alike]) => [
    " ",
    h("span", { class: "tag warn", "data-tip": alike.length === 1 ? alike[0].text : termMeaning(id) }, termLabel(id)),
  ]);
}

/**
 * Read, written and total bytes.
 * @template {Figures<"total_read" | "total_write" | "total_dram">} Item
 * @param {() => number} most The bytes of a full bar.
 * @param {string} [writes] The term for what its writes are.
 * @returns {Column<Item>[]}
 */
export function byteColumns(most, writes = "written") {
  /** @param {Figures<"total_read" | "total_write" | "total_dram">} row */
  const share = (row) => {
    const read = (row.total_read ?? 0) / most();
    const bars = isUnsplit(row)
      ? bar("rest", 0, (row.total_dram ?? 0) / most())
      : [bar("read", 0, read), bar("write", read, read + (row.total_write ?? 0) / most())];
    return gauge(figure(row, "total_dram"), bars);
  };
  /**
   * @param {string} term
   * @param {"total_read" | "total_write"} name
   * @returns {Column<Figures<"total_read" | "total_write">>}
   */
  const column = (term, name) => ({
    title: termLabel(term),
    term,
    numeric: true,
    key: (row) => row[name],
    cell: (row) => figure(row, name),
  });
  return [
    column("read", "total_read"),
    column(writes, "total_write"),
    { title: "Total", term: "total", numeric: true, key: (row) => row.total_dram, cell: share },
  ];
}

/** @type {Column<{ launches: number, total_ns: number, time_basis?: Basis }>[]} */
export const workColumns = [
  {
    title: "Launches",
    term: "launch",
    numeric: true,
    key: (row) => row.launches,
    cell: (row) => formatCount(row.launches),
  },
  {
    title: "Time",
    term: "time",
    numeric: true,
    key: (row) => row.total_ns,
    cell: (row) => amount(row.total_ns || undefined, row.time_basis, formatDuration, "it was not timed"),
  },
];

/** @param {Row} row */
function limitTag({ bottleneck }) {
  if (!bottleneck) return null;
  const id = `limit-${bottleneck}`;
  const kind = bottleneck === "undecided" ? "quiet" : undefined;
  return h("span", { class: kind, "data-tip": termMeaning(id) }, termLabel(id).replace("-bound", ""));
}

/**
 * @param {string} title
 * @param {Row[]} rows
 * @returns {Column<Row>[]}
 */
export function entryColumns(title, rows) {
  const most = largest(byKernel(rows, false).map(({ item }) => totalBytes(item)));
  /** @type {Column<Row>} */
  const limit = { title: "Limit", term: "limit", numeric: true, key: (row) => row.bottleneck, cell: limitTag };
  return [
    {
      title,
      key: (row) => row.short_name.toLowerCase(),
      cell: (row) => [row.title ?? entryLink(row), findingTags(row)],
    },
    ...workColumns,
    ...byteColumns(() => most),
    {
      title: "Of peak",
      term: "of-peak",
      numeric: true,
      key: (row) => row.peak_fraction,
      cell: (row) => figure(row, "peak_fraction", formatPercent),
    },
    ...(rows.some((row) => row.bottleneck) ? [limit] : []),
  ];
}

/**
 * The last row of a table.
 * @param {Row[]} rows
 * @param {string} [title]
 */
export function footRow(rows, title = "Together") {
  return rows.length > 1 ? { ...sumRow(rows, title), findings: [], bottleneck: "" } : undefined;
}

/** @param {Row[]} rows With the copies and memsets that are nodes of graphs. */
export function kernelTable(rows) {
  const table = new Table("kernels", entryColumns("Kernel", rows), 15);
  const tally = h("span", { class: "quiet", role: "status" });
  const paths = new Set(rows.flatMap((row) => row.nvtx.map((share) => share.path)));
  const idOfPath = new Map([...paths].map((path, id) => [path, id]));
  const update = () => {
    const found = rows.filter((row) => {
      if (troubled.input.checked && !row.findings.some((finding) => finding.actionable)) return false;
      const findings = row.findings.map((finding) => `${finding.id} ${termLabel(finding.id)}`);
      return search.matches(
        [row.name, row.short_name, row.graph, ...row.nvtx.map((share) => share.path), ...findings].join("\n"),
      );
    });
    const isSome = found.length < rows.length;
    tally.textContent = (isSome ? `${formatCount(found.length)} of ` : "") + counted(rows.length, "shape");
    const group = grouping.input.value;
    const branches =
      group === "range" ? byRange(found, idOfPath) : (group === "shape" ? byShape : byKernel)(found, isSome);
    table.showBranches(branches, branches.length > 1 ? footRow(found) : undefined);
  };
  const regroup = () => {
    changeSetting("kernels.toggled", "");
    update();
  };
  /** @type {[string, string][]} */
  const groups = [
    ["kernel", "Kernel"],
    ["shape", "Shape"],
  ];
  if ([...paths].some(Boolean)) groups.push(["range", termLabel("nvtx")]);
  const search = searchBox("Search names, ranges, findings", regroup);
  const grouping = choice("group", "Group by", groups, regroup);
  const troubled = checkBox("advice", "Only with something to try", regroup);
  update();
  const hasAdvice = rows.some((row) => row.findings.some((finding) => finding.actionable));
  return [
    h("div", { class: "controls" }, search.element, grouping.element, hasAdvice && troubled.element, tally),
    table.element,
  ];
}

/**
 * The rows of the run's two tables. A graph's copies and memsets stand with its other nodes.
 * @param {Run} run
 */
export function rowsOfTables(run) {
  const isApart = (/** @type {Row} */ row) => isTransfer(row) && !row.parent;
  return { kernels: run.rows.filter((row) => !isApart(row)), transfers: run.rows.filter(isApart) };
}

/**
 * @param {Run} run
 * @param {Row} graph
 */
export function nodesTable(run, graph) {
  const nodes = run.rows.filter((row) => row.graph === graph.name && row.gpu_model === graph.gpu_model);
  if (graph.kind !== "graph" || nodes.length === 0) return null;
  return new Table("nodes", entryColumns("Node", nodes), 15).show(nodes, footRow(nodes));
}
