// A job of several processes: where each rank ran, and how the ranks differ.
import { addressOf } from "./address.js";
import { groupBy, isTransfer } from "./data.js";
import { bar, card, gauge, h, legend, notice, stat } from "./dom.js";
import { counted, formatBytes, formatCount, formatDuration, formatRanges, formatSpan } from "./format.js";
import { entryLink, processLink, processName } from "./links.js";
import { Table } from "./table.js";
import { amount, term } from "./terms.js";

/**
 * Each process once for each GPU that it used.
 * @param {Run} run
 */
function placements(run) {
  return run.processes.flatMap((process, index) => {
    /** @type {(Device | undefined)[]} */
    const devices = process.devices.length > 0 ? process.devices : [undefined];
    return devices.map((device) => ({
      process,
      index,
      device,
      gpu: device ? `${process.host} ${device.uuid ?? device.ordinal}` : "",
    }));
  });
}

/**
 * @param {Run} run
 * @param {Set<number>} outliers
 */
function rankMap(run, outliers) {
  /** @param {{ process: Process, index: number }} place */
  const chip = ({ process, index }) => {
    const states = [!process.complete && "cut short", outliers.has(index) && "outlier"].filter(Boolean);
    const text = [processName(process), ...states].join(", ");
    return h("a", { class: states.length > 0 ? "tag warn" : "tag", href: addressOf(`run/${index}`) }, text);
  };
  const hosts = [...groupBy(placements(run), (place) => place.process.host)].map(([host, onHost]) => {
    const gpus = [...groupBy(onHost, (place) => place.gpu).values()].map((onGpu) => {
      const device = onGpu[0].device;
      const facts = [device?.pci_address ?? device?.uuid, device && onGpu.length > 1 && `shared by ${onGpu.length}`];
      return h(
        "div",
        { class: "gpu" },
        h("span", { "data-tip": device?.uuid }, device ? (device.name ?? "GPU") : "No GPU used"),
        h("small", {}, facts.filter(Boolean).join(" · ")),
        h("p", {}, onGpu.map(chip)),
      );
    });
    return h("div", { class: "host" }, h("h3", { class: "name" }, host), gpus);
  });
  return h("div", { class: "hosts" }, hosts);
}

/**
 * @param {string} title
 * @param {"total_ns" | "dram_read" | "dram_write"} field
 * @param {string} kind
 * @returns {Column<Row>}
 */
function spreadColumn(title, field, kind) {
  const format = field === "total_ns" ? formatDuration : formatBytes;
  return {
    title,
    tip: "The median rank, then the lowest and highest. Sorts by the gap between those.",
    numeric: true,
    key: (row) => {
      const range = row.across_ranks?.[field];
      return range && range.high - range.low;
    },
    cell: (row) => {
      const range = row.across_ranks?.[field];
      if (!range) return amount(undefined, undefined);
      const { low, median, high } = range;
      return [
        gauge(format(median), bar(kind, 0, median / high), bar("whisker", low / high, 1)),
        h("small", { class: "below" }, formatSpan(low, high, format)),
      ];
    },
  };
}

/** @param {Run} run */
function spreadTable(run) {
  /** @param {Row} row */
  const outliersOf = (row) => row.across_ranks?.outliers ?? [];
  /** @param {Row} row */
  const outlierTags = (row) => {
    const shown = outliersOf(row).slice(0, 4);
    const rest = outliersOf(row).length - shown.length;
    return [
      shown.map((index) => [processLink(run, index, "tag warn"), " "]),
      rest > 0 && h("small", {}, `and ${rest} more`),
      shown.length === 0 && h("small", {}, "none"),
    ];
  };
  /** @type {Column<Row>[]} */
  const columns = [
    { title: "Kernel", key: (row) => row.short_name.toLowerCase(), cell: entryLink },
    {
      title: "Ranks",
      term: "rank",
      numeric: true,
      key: (row) => row.across_ranks?.count,
      cell: (row) => formatCount(row.across_ranks?.count ?? 0),
    },
    spreadColumn("Time in all", "total_ns", "rest"),
    spreadColumn("Read a launch", "dram_read", "read"),
    spreadColumn("Written a launch", "dram_write", "write"),
    {
      title: "Outliers",
      term: "outlier",
      numeric: true,
      key: (row) => outliersOf(row).length,
      cell: outlierTags,
    },
  ];
  return new Table("spread", columns).show(run.rows.filter((row) => !isTransfer(row)));
}

/** @param {Run} run */
export function jobView(run) {
  const outliers = new Set(run.rows.flatMap((row) => row.across_ranks?.outliers ?? []));
  const cutShort = run.processes.filter((process) => !process.complete);
  const job = run.processes[0]?.job;
  return [
    h(
      "div",
      { class: "kernel-heading" },
      h("div", {}, h("h1", {}, "Job"), job && h("p", { class: "quiet name" }, job)),
      h(
        "div",
        { class: "stats" },
        stat(
          "Processes",
          formatCount(run.processes.length),
          run.missing_ranks.length > 0 && `${formatCount(run.missing_ranks.length)} missing`,
        ),
        stat("Hosts", formatCount(new Set(run.processes.map((process) => process.host)).size)),
        stat(
          "GPUs",
          formatCount(
            new Set(
              placements(run)
                .map((place) => place.gpu)
                .filter(Boolean),
            ).size,
          ),
        ),
        stat(term("outlier", "Outliers"), formatCount(outliers.size)),
      ),
    ),
    run.missing_ranks.length > 0 &&
      notice(
        `No profile from ${run.missing_ranks.length === 1 ? "rank" : "ranks"} ${formatRanges(run.missing_ranks)}. The totals leave them out.`,
      ),
    cutShort.length > 0 &&
      notice(
        `${counted(cutShort.length, "process", "processes")} stopped before the recording ended: ${cutShort.slice(0, 20).map(processName).join(", ")}${cutShort.length > 20 ? " and more" : ""}.`,
      ),
    card(
      "Spread across ranks",
      null,
      spreadTable(run),
      legend([
        ["rest", "The median rank"],
        ["whisker", "Lowest to highest"],
      ]),
    ),
    card("Where the ranks ran", "Hosts, their GPUs, and the ranks on each.", rankMap(run, outliers)),
  ];
}
