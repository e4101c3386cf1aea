// The compressed blocks that page.cpp stores in the page.

/** @type {Map<string, Promise<any>>} */
const unpacked = new Map();

/** @param {string} id */
export function hasData(id) {
  return document.getElementById(`data-${id}`) !== null;
}

/** @param {string} id */
export function loadData(id) {
  let value = unpacked.get(id);
  if (!value) {
    const packed = atob(document.getElementById(`data-${id}`)?.textContent ?? "");
    const bytes = new Uint8Array(packed.length);
    for (let i = 0; i < packed.length; i++) bytes[i] = packed.charCodeAt(i);
    value = new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
    unpacked.set(id, value);
  }
  return value;
}

/** @returns {Promise<Run>} */
export async function loadRun() {
  /** @type {Run} */
  const run = await loadData("run");
  run.rows.forEach((row, index) => Object.assign(row, { index, findings: [] }));
  for (const namesakes of groupBy(run.rows, (row) => row.name).values()) {
    for (const row of namesakes)
      Object.assign(row, { shares_name: namesakes.length > 1, first_of_name: namesakes[0].index });
    for (const twins of groupBy(namesakes, (row) => [row.shape, row.variant, row.gpu, row.graph].join("\n")).values()) {
      if (twins.length > 1) twins.forEach((row, i) => (row.twin = i + 1));
    }
  }
  const graphs = groupBy(
    run.rows.filter((row) => row.kind === "graph"),
    (row) => `${row.gpu_model} ${row.name}`,
  );
  for (const row of run.rows) row.parent = graphs.get(`${row.gpu_model} ${row.graph}`)?.[0];
  for (const finding of run.findings) {
    if (finding.kernel !== undefined) run.rows[finding.kernel].findings.push(finding);
  }
  return run;
}

/**
 * @param {Run} run
 * @param {number} index
 * @returns {Promise<Kernel>}
 */
export async function loadKernel(run, index) {
  const block = await loadData(`entries-${Math.floor(index / run.entries_per_block)}`);
  return block[index % run.entries_per_block];
}

/**
 * Transfers follow the kernels in the rows.
 * @param {Run} run
 * @param {{ kernels: number[], transfers: number[] }} indexes Into the two lists of the JSON report.
 */
export function entryRows(run, { kernels, transfers }) {
  const firstTransfer = transfers.length > 0 ? run.rows.findIndex(isTransfer) : 0;
  return [...kernels, ...transfers.map((index) => firstTransfer + index)].map((index) => run.rows[index]);
}

/** @param {Entry} entry */
export function isTransfer(entry) {
  return entry.kind !== "kernel" && entry.kind !== "graph";
}

/**
 * Whether its reads and writes are known only together.
 * @param {Figures<"total_read" | "total_write" | "total_dram">} totals
 */
export function isUnsplit(totals) {
  return totals.total_dram !== undefined && (totals.total_read === undefined || totals.total_write === undefined);
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => string} keyOf
 */
export function groupBy(items, keyOf) {
  /** @type {Map<string, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/**
 * At least 0, and safe for lists too long to spread into Math.max.
 * @param {(number | undefined)[]} values
 */
export function largest(values) {
  return values.reduce((/** @type {number} */ most, value) => Math.max(most, value ?? 0), 0);
}
