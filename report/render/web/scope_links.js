// The link for each kind of name in the program.
import { addressOf } from "./address.js";
import { h } from "./dom.js";
import { lineName } from "./sites.js";

/**
 * A function's frame leads to its line, where that is known.
 * @param {Frame} frame
 * @param {string} [name] Of a module, in place of its own.
 */
export function scopeAddress({ kind, name: own, file = "", line }, name = own) {
  if (kind !== "function") return addressOf(`scope/${kind}`, { name });
  return line ? addressOf("scope/line", { file, line: String(line) }) : addressOf("scope/function", { name, file });
}

/** @param {Frame} frame */
export function lineLink(frame) {
  return h("a", { class: "name", href: scopeAddress(frame) }, lineName(frame));
}

/** @param {Frame} frame */
export function functionLink(frame) {
  return h("a", { class: "name", href: scopeAddress({ ...frame, line: undefined }) }, frame.name);
}

/**
 * @param {Frame} frame A module or an operator.
 * @param {string} [name]
 */
export function scopeLink(frame, name = frame.name) {
  return h("a", { class: "name", href: scopeAddress(frame, name) }, name);
}

/**
 * @param {Tensor} tensor
 * @param {boolean} [ofAllLayers]
 */
export function tensorLink(tensor, ofAllLayers = false) {
  const href = addressOf(`tensor/${tensor.index}`, ofAllLayers ? { layers: "all" } : {});
  return h("a", { class: "name", href }, ofAllLayers ? tensor.folded : tensor.name);
}
