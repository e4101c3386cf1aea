// The tree that a flame graph draws.
import { entryDetails } from "./links.js";
import { bytesOf, lineName, notPlaced, outsideLaunches } from "./sites.js";

/**
 * @typedef {object} FlameNode
 * @property {number} id The same for one report and one choice of tree.
 * @property {string} label
 * @property {Frame} [frame]
 * @property {Row} [row] Of a leaf.
 * @property {FlameNode} [parent]
 * @property {Map<string, FlameNode>} children
 * @property {Site[]} sites With those of its children.
 * @property {number} bytes
 */
/** @typedef {{ key: string, label: string, frame?: Frame, row?: Row }} FlameStep */

/**
 * @param {Site} site
 * @param {string} by "module" or "stack"
 * @param {boolean} folds
 * @returns {FlameStep[]}
 */
function flamePath(site, by, folds) {
  const steps = site.frames
    .filter((frame) => frame.kind === (by === "module" ? "module" : "function"))
    .map((frame) => {
      if (by === "module")
        return { key: folds ? frame.folded : frame.name, label: folds ? frame.folded : frame.name, frame };
      const label = frame.line ? `${frame.name} ${lineName(frame)}` : frame.name;
      return { key: `${label} ${frame.file}`, label, frame };
    });
  const outside = by === "module" ? "(outside any module)" : notPlaced;
  const [row] = site.rows;
  if (!row) return [{ key: outsideLaunches, label: outsideLaunches }];
  return [
    ...(steps.length > 0 ? steps : [{ key: outside, label: outside }]),
    ...(site.operator ? [{ key: site.operator.name, label: site.operator.name, frame: site.operator }] : []),
    { key: `\n${row.index}`, label: [row.short_name, ...entryDetails(row)].join(" · "), row },
  ];
}

/**
 * All nodes by their ids. The first is the root.
 * @param {Program} program
 * @param {{ by: string, phase?: string, folds: boolean }} choices
 */
export function flameTree(program, { by, phase, folds }) {
  /** @type {FlameNode[]} */
  const nodes = [{ id: 0, label: phase ? `All ${phase} work` : "The run", children: new Map(), sites: [], bytes: 0 }];
  /**
   * @param {FlameNode} parent
   * @param {FlameStep} step
   */
  const childOf = (parent, { key, ...named }) => {
    const child = parent.children.get(key) ?? {
      ...named,
      id: nodes.length,
      parent,
      children: new Map(),
      sites: [],
      bytes: 0,
    };
    nodes[child.id] = child;
    parent.children.set(key, child);
    return child;
  };
  for (const site of program.sites) {
    if (phase && site.phase !== phase) continue;
    const path = [nodes[0]];
    for (const step of flamePath(site, by, folds)) path.push(childOf(path[path.length - 1], step));
    for (const node of path) {
      node.sites.push(site);
      node.bytes += bytesOf(site);
    }
  }
  return nodes;
}
