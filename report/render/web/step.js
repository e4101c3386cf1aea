// What one steady step of the program moves, and how long it takes.
import { addressOf } from "./address.js";
import { bar, card, h, stat, track } from "./dom.js";
import { counted, formatCount, formatDuration, formatPercent } from "./format.js";
import { notPlaced } from "./sites.js";
import { amount, figure, term, termLabel } from "./terms.js";

/**
 * @param {Steps} steps
 * @param {boolean} hasTensors
 */
function roleShares(steps, hasTensors) {
  const roles = Object.entries(steps.roles).sort(
    ([first, a], [second, b]) => Number(first === notPlaced) - Number(second === notPlaced) || b - a,
  );
  if (roles.every(([role]) => role === "other" || role === notPlaced)) return null;
  const total = roles.reduce((sum, [, bytes]) => sum + bytes, 0);
  /** @param {string} role */
  const colour = (role) => (role === notPlaced ? "rest" : `role-${role}`);
  /** @param {string} role */
  const name = (role) =>
    role === notPlaced || !hasTensors
      ? term(role === notPlaced ? "not-placed" : `role-${role}`)
      : h("a", { href: addressOf("tensors", { role }) }, termLabel(`role-${role}`));
  let end = 0;
  return h(
    "div",
    { class: "roles" },
    track(roles.map(([role, bytes]) => bar(colour(role), end, (end += bytes / total)))),
    h(
      "p",
      { class: "legend" },
      roles.map(([role, bytes]) =>
        h("span", {}, h("i", { class: `swatch ${colour(role)}` }), name(role), " ", amount(bytes, undefined)),
      ),
    ),
  );
}

/** @param {Run} run */
export function stepCard({ steps, program }) {
  if (!steps) return null;
  return card(
    "A step",
    ["The mean of ", term("step", counted(steps.count, "steady step")), "."],
    h(
      "div",
      { class: "stats" },
      stat(term("read"), figure(steps, "dram_read")),
      stat(term("own-writes"), figure(steps, "dram_write")),
      stat(term("launch", "Launches"), formatCount(steps.launches)),
      stat(term("time", "GPU busy"), figure(steps, "gpu_ns", formatDuration)),
      stat(term("wall-time"), figure(steps, "wall_ns", formatDuration)),
      stat(term("of-peak-with-waits"), figure(steps, "peak_fraction", formatPercent)),
    ),
    roleShares(steps, program !== undefined),
  );
}
