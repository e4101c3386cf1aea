// The link for each kind of name.
import { addressOf } from "./address.js";
import { h } from "./dom.js";

/** @param {Row} row */
export function entryAddress(row) {
  return addressOf(`kernel/${row.index}`);
}

/**
 * The table of kernels, with some of its settings.
 * @param {Record<string, string>} settings
 */
export function tableAddress(settings) {
  return addressOf("", { ...settings, at: "kernels" });
}

/**
 * What tells an entry from others of its name.
 * @param {Row} row
 */
export function entryDetails(row) {
  return [row.shares_name && row.shape.replace("x", " × "), row.variant, row.gpu && `on ${row.gpu}`].filter(Boolean);
}

/** @param {Row} row */
export function entryLink(row) {
  const details = [...entryDetails(row), row.twin && `#${row.twin}`].filter(Boolean);
  return h(
    "span",
    { class: "entry" },
    h("a", { class: "name", href: entryAddress(row) }, row.short_name),
    details.length > 0 && [" ", h("small", {}, details.join(" · "))],
    row.graph && [" ", h("small", {}, "in ", graphLink(row))],
  );
}

/** @param {Row} node */
export function graphLink(node) {
  return node.parent ? h("a", { href: entryAddress(node.parent) }, node.graph) : node.graph;
}

/** @param {string} path */
export function rangeLink(path) {
  return h("a", { class: "name", href: tableAddress({ group: "range", search: path }) }, path);
}

/** @param {Process} process */
export function processName(process) {
  return process.rank === undefined ? `pid ${process.pid}` : `rank ${process.rank}`;
}

/**
 * @param {Run} run
 * @param {number} index
 * @param {string} [kind] A class.
 */
export function processLink(run, index, kind) {
  return h("a", { class: kind, href: addressOf(`run/${index}`) }, processName(run.processes[index]));
}
