// Sites, which are one kernel's launches from one place, and their sums. Every view of the program is made of them.
import { entryRows, groupBy } from "./data.js";

export const notPlaced = "(not placed)";
export const outsideLaunches = "(outside any launch)";

/**
 * What the run moved beyond all its sites, as a site without a place.
 * @param {Run} run
 * @param {Site[]} sites
 * @param {Tensor | undefined} unplaced
 * @returns {Site[]} One or none.
 */
function outsideSites(run, sites, unplaced) {
  /** @type {(total: number | undefined, side: "dram_read" | "dram_write") => number} */
  const rest = (total = 0, side) => {
    const bytes = sites.reduce((left, site) => left - site[side], total);
    // Each figure was rounded to whole bytes.
    return bytes > sites.length ? bytes : 0;
  };
  const moved = { dram_read: rest(run.total_read, "dram_read"), dram_write: rest(run.total_write, "dram_write") };
  if (bytesOf(moved) === 0) return [];
  const uses = unplaced ? [{ ...moved, tensor: unplaced }] : [];
  return [
    { ...moved, phase: null, launches: 0, total_ns: 0, basis: "derived", frames: [], rows: [], uses, is_counted: true },
  ];
}

/**
 * Resolves the indexes in the run's sites. Nothing if the run has no places, or no bytes to put on them.
 * @param {Run} run
 * @returns {Program | undefined}
 */
export function programOf(run) {
  const { frames = [], sites: stored = [], tensors = [], sources = {}, opportunities = [] } = run;
  if (frames.length === 0 || run.total_read === undefined || run.total_write === undefined) return undefined;
  tensors.forEach((tensor, index) => (tensor.index = index));
  const unplaced = tensors.find((tensor) => tensor.name === notPlaced);
  /** @param {number | undefined} index */
  const frameAt = (index) => (index === undefined ? undefined : frames[index]);
  const sites = stored.map((given) => {
    const site = { dram_read: 0, dram_write: 0, ...given };
    const rows = entryRows(run, site);
    const uses = site.tensors.map((use) => ({ ...use, tensor: tensors[use.tensor] }));
    const rest = {
      dram_read: uses.reduce((bytes, use) => bytes - use.dram_read, site.dram_read),
      dram_write: uses.reduce((bytes, use) => bytes - use.dram_write, site.dram_write),
    };
    // Each figure was rounded to whole bytes.
    if (unplaced && rest.dram_read + rest.dram_write > 2 * uses.length) uses.push({ ...rest, tensor: unplaced });
    return {
      ...site,
      rows,
      uses,
      frames: site.frames.map((index) => frames[index]),
      function: frameAt(site.function),
      module: frameAt(site.module),
      operator: frameAt(site.operator),
      is_counted: given.dram_read !== undefined,
    };
  });
  return { frames, sites: [...sites, ...outsideSites(run, sites, unplaced)], tensors, sources, opportunities };
}

/** @param {Moved} moved */
export function bytesOf(moved) {
  return moved.dram_read + moved.dram_write;
}

/**
 * @param {Site[]} sites
 * @returns {SiteSum}
 */
export function siteSum(sites) {
  /** @param {(site: Site) => number} valueOf */
  const add = (valueOf) => sites.reduce((sum, site) => sum + valueOf(site), 0);
  const isTimeEstimated = sites.some((site) => site.rows.some((row) => row.time_basis === "estimated"));
  const work = {
    launches: add((site) => site.launches),
    total_ns: add((site) => site.total_ns),
    time_basis: isTimeEstimated ? /** @type {Basis} */ ("estimated") : undefined,
  };
  if (!sites.some((site) => site.is_counted)) {
    const reason = "its launches were not counted on their own";
    return { ...work, basis: {}, missing: { total_read: reason, total_write: reason, total_dram: reason } };
  }
  const total = add(bytesOf);
  /** @type {Basis} */
  const basis =
    add((site) => (site.basis === "estimated" ? bytesOf(site) : 0)) > 0.01 * total ? "estimated" : "derived";
  return {
    ...work,
    total_read: add((site) => site.dram_read),
    total_write: add((site) => site.dram_write),
    total_dram: total,
    basis: { total_read: basis, total_write: basis, total_dram: basis },
    missing: {},
  };
}

/**
 * One site for each tensor of each, with only that tensor's bytes.
 * @param {Site[]} sites
 * @param {(tensor: Tensor) => boolean} [isWanted]
 * @returns {Site[]}
 */
export function splitByTensor(sites, isWanted = () => true) {
  return sites.flatMap((site) =>
    site.uses
      .filter((use) => isWanted(use.tensor))
      .map((use) => {
        const basis = use.tensor.basis === "estimated" ? "estimated" : site.basis;
        return { ...site, dram_read: use.dram_read, dram_write: use.dram_write, basis, uses: [use] };
      }),
  );
}

/**
 * Most bytes first.
 * @param {Site[]} sites
 * @param {(site: Site) => string} keyOf
 */
export function sitesBy(sites, keyOf) {
  const groups = [...groupBy(sites, keyOf).values()].map((alike) => ({ sites: alike, sum: siteSum(alike) }));
  return groups.sort((a, b) => (b.sum.total_dram ?? 0) - (a.sum.total_dram ?? 0));
}

/** @param {string} file */
export function fileName(file) {
  return file.slice(file.lastIndexOf("/") + 1);
}

/**
 * "train.py:12", or the function's name where it has no line.
 * @param {Frame} frame
 */
export function lineName({ name, file = "", line }) {
  return line ? `${fileName(file)}:${line}` : name;
}
