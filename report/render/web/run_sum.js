// How the rows of the tables add up to the run's total.
import { card } from "./dom.js";
import { byteColumns, rowsOfTables } from "./kernel_table.js";
import { sumRow } from "./row_groups.js";
import { Table } from "./table.js";

/** @typedef {Figures<"total_read" | "total_write" | "total_dram"> & { title?: Child }} RunPart */

/**
 * @param {string} title
 * @param {number} read
 * @param {number} written
 * @param {Basis} basis
 * @returns {RunPart}
 */
function runPart(title, read, written, basis) {
  const bases = { total_read: basis, total_write: basis, total_dram: basis };
  return { title, total_read: read, total_write: written, total_dram: read + written, basis: bases, missing: {} };
}

/** @param {Run} run */
export function runSumCard(run) {
  const { kernels, transfers } = rowsOfTables(run);
  if (run.total_read === undefined || run.total_write === undefined) return null;
  /** @type {RunPart[]} */
  const parts = [];
  if (kernels.length > 0) parts.push(sumRow(kernels, "Kernels and graphs"));
  if (transfers.length > 0) parts.push(sumRow(transfers, "Copies and memsets"));
  if (run.total_write_by_others)
    parts.push(
      runPart("Left in L2 by others, and written back during copies", 0, run.total_write_by_others, "estimated"),
    );
  if (run.timeline_basis === "measured") {
    const read = parts.reduce((rest, part) => rest - (part.total_read ?? 0), run.total_read);
    const written = parts.reduce((rest, part) => rest - (part.total_write ?? 0), run.total_write);
    // The page's figures are rounded to whole bytes.
    const clear = (/** @type {number} */ bytes) => (bytes > run.rows.length ? bytes : 0);
    parts.push(runPart("Sampled while none of that work ran", clear(read), clear(written), "derived"));
  }
  if (parts.length < 2) return null;
  /** @type {Column<RunPart>[]} */
  const columns = [{ title: "Part", cell: (part) => part.title }, ...byteColumns(() => run.total_dram ?? 0)];
  return card("How the run adds up", null, new Table("sum", columns).show(parts, { ...run, title: "The run" }));
}
