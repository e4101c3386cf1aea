// The lower part of a kernel's page: buffers, ranks, launch shape, speed and raw counters.
import { disclosure } from "./controls.js";
import { groupBy, largest } from "./data.js";
import { bar, card, factList, footnote, gauge, h, prose } from "./dom.js";
import {
  counted,
  formatBytes,
  formatCount,
  formatDuration,
  formatFlopRate,
  formatNumber,
  formatPercent,
  formatRate,
  formatSpan,
  prefixed,
  scaled,
} from "./format.js";
import { graphLink, processLink, rangeLink } from "./links.js";
import { Table } from "./table.js";
import { amount, figure, term } from "./terms.js";

/** @param {BufferTraffic} buffer */
function bufferLabel({ argument, pointer, name }) {
  return argument === undefined ? name : `argument ${argument}${pointer ? `, pointer ${pointer}` : ""}`;
}

/** @param {Kernel} kernel */
export function buffersCard({ buffers }) {
  if (buffers.length === 0) return null;
  /**
   * @param {string} title
   * @param {"l2_read" | "l2_write" | "dram_read"} field
   * @returns {Column<BufferTraffic>}
   */
  const column = (title, field) => ({
    title,
    numeric: true,
    cell: (buffer) => amount(buffer[field], buffer.basis, formatBytes, buffer.note),
  });
  /** @param {BufferTraffic} buffer */
  const name = (buffer) =>
    buffer.argument === undefined
      ? term("unattributed")
      : [h("span", { class: "keep" }, bufferLabel(buffer)), buffer.name && h("small", { class: "below" }, buffer.name)];
  const notes = [...groupBy(buffers, (buffer) => buffer.note)].map(
    ([note, alike]) => note && footnote(`For ${alike.map(bufferLabel).join("; ")}: `, prose(note), "."),
  );
  const table = new Table(
    "buffers",
    [
      { title: "Buffer", term: "buffer", cell: name },
      column("L2 read", "l2_read"),
      column("L2 written", "l2_write"),
      column("DRAM read", "dram_read"),
    ],
    12,
  );
  return card("By buffer", "The memory that each argument points to, counting from 0.", table.show(buffers), notes);
}

/**
 * @param {Run} run
 * @param {Kernel} kernel
 */
export function ranksCard(run, { ranks }) {
  if (run.processes.length < 2) return null;
  const longest = largest(ranks.map((share) => share.total_ns));
  /** @type {Column<RankShare>[]} */
  const columns = [
    {
      title: "Rank",
      term: "rank",
      key: (share) => share.rank ?? share.process,
      cell: (share) => [
        processLink(run, share.process, share.outlier ? "tag warn" : "tag"),
        " ",
        share.outlier && h("span", { class: "tag warn" }, term("outlier", "outlier")),
      ],
    },
    { title: "Host", cell: (share) => run.processes[share.process].host },
    {
      title: "Launches",
      numeric: true,
      key: (share) => share.launches,
      cell: (share) => formatCount(share.launches),
    },
    {
      title: "Time",
      term: "time",
      numeric: true,
      key: (share) => share.total_ns,
      cell: (share) =>
        gauge(formatDuration(share.total_ns), bar(share.outlier ? "more" : "rest", 0, share.total_ns / longest)),
    },
    {
      title: "Read",
      term: "read",
      numeric: true,
      key: (share) => share.dram_read,
      cell: (share) => amount(share.dram_read, undefined),
    },
    {
      title: "Written",
      term: "written",
      numeric: true,
      key: (share) => share.dram_write,
      cell: (share) => amount(share.dram_write, undefined),
    },
    { title: "Ledger", term: "ledger", numeric: true, cell: (share) => (share.has_ledger ? "yes" : "no") },
  ];
  const outliersFirst = [...ranks].sort((a, b) => Number(b.outlier) - Number(a.outlier));
  return card(
    "By rank",
    "Time over all launches. DRAM bytes of one launch: cold where known, else live.",
    new Table("ranks", columns, 16).show(outliersFirst),
  );
}

/**
 * @param {Kernel} kernel
 * @param {Row} row
 */
export function launchCard(kernel, row) {
  const hasShape = kernel.grid[0] > 0;
  const threads = [...kernel.grid, ...kernel.block].reduce((product, size) => product * size);
  const ranges = kernel.nvtx.filter((share) => share.path);
  const listed = ranges
    .slice(0, 8)
    .map((share) =>
      h("div", {}, rangeLink(share.path), " ", h("small", {}, counted(share.launches, "launch", "launches"))),
    );
  return card(
    "Launch",
    null,
    factList([
      [term("grid"), hasShape && kernel.grid.map(formatCount).join(" × ")],
      [term("block"), hasShape && kernel.block.map(formatCount).join(" × ")],
      ["Threads", threads > 0 && formatCount(threads)],
      [[term("register", "Registers"), " a thread"], kernel.registers > 0 && formatCount(kernel.registers)],
      [
        [term("shared-memory"), " a block"],
        kernel.registers + kernel.shared_bytes > 0 && formatBytes(kernel.shared_bytes),
      ],
      [
        [term("local-memory"), " a thread"],
        kernel.registers + kernel.local_bytes > 0 && formatBytes(kernel.local_bytes),
      ],
      ["Part of", graphLink(row)],
      ["Launched from", kernel.call_site && h("code", {}, kernel.call_site)],
      [
        term("nvtx"),
        ranges.length > 0 && [
          listed,
          ranges.length > listed.length && `and ${formatCount(ranges.length - listed.length)} more`,
        ],
      ],
      [
        term("study"),
        [term(kernel.study.method), kernel.study.reason && h("small", { class: "below" }, prose(kernel.study.reason))],
      ],
    ]),
  );
}

/** @param {Kernel} kernel */
export function speedCard(kernel) {
  const { throughput } = kernel;
  const rate = throughput.bytes_per_second;
  const moved = rate === undefined ? undefined : (rate * kernel.total_ns) / kernel.launches / 1e9;
  /** @param {number} flops */
  const formatFlops = (flops) => scaled(flops, prefixed("FLOP"));
  return card(
    "Speed",
    null,
    factList([
      ["Time of all launches", kernel.total_ns > 0 && formatDuration(kernel.total_ns)],
      [
        "Fastest and slowest",
        kernel.launches > 1 && kernel.max_ns > 0 && formatSpan(kernel.min_ns, kernel.max_ns, formatDuration),
      ],
      [term("limit"), kernel.bottleneck && term(`limit-${kernel.bottleneck.id}`)],
      ["Moved while it ran, a launch", moved !== undefined && amount(moved, throughput.basis.bytes_per_second)],
      ["DRAM bandwidth", figure(throughput, "bytes_per_second", formatRate)],
      [term("of-peak"), figure(throughput, "peak_fraction", formatPercent)],
      ["Arithmetic a launch", figure(throughput, "flops", formatFlops)],
      [["On ", term("tensor-cores", "tensor cores")], figure(throughput, "tensor_flops", formatFlops)],
      ["Arithmetic rate", figure(throughput, "flops_per_second", formatFlopRate)],
      ["Of the peak arithmetic", figure(throughput, "arithmetic_fraction", formatPercent)],
      [["DRAM bytes a ", term("FLOP")], figure(throughput, "bytes_per_flop", formatNumber)],
    ]),
  );
}

/** @param {Kernel} kernel */
export function countersCard({ counters }) {
  if (counters.length === 0) return null;
  /** @type {Column<Counter>[]} */
  const columns = [
    {
      title: "Counter",
      term: "counter",
      key: (counter) => counter.name,
      cell: (counter) => h("span", { class: "name" }, counter.name),
    },
    { title: "Taken", key: (counter) => counter.role, cell: (counter) => term(counter.role, counter.role) },
    {
      title: "Mean",
      numeric: true,
      key: (counter) => counter.value,
      cell: (counter) => amount(counter.value, undefined, formatNumber),
    },
    { title: "Lowest", numeric: true, cell: (counter) => formatNumber(counter.spread.low) },
    { title: "Highest", numeric: true, cell: (counter) => formatNumber(counter.spread.high) },
    { title: "Readings", numeric: true, cell: (counter) => formatCount(counter.spread.samples) },
  ];
  const summary = [
    h("h2", {}, "Raw counters"),
    h("small", {}, `${formatCount(counters.length)}, as the hardware gave them, with nothing subtracted`),
  ];
  const details = disclosure("counters", summary, new Table("counters", columns, 200).show(counters));
  details.classList.add("card");
  return details;
}
