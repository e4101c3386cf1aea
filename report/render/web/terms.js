// Terms that explain themselves, and figures that show their basis.
import { h } from "./dom.js";
import { formatBytes, formatCount, formatSignedBytes } from "./format.js";

/** @type {Map<string, Term>} */
const glossary = new Map();

/** @param {Record<string, Term>} terms */
export function learnTerms(terms) {
  for (const [id, entry] of Object.entries(terms)) glossary.set(id, entry);
}

export function allTerms() {
  return [...glossary];
}

/** @param {string} id */
function termEntry(id) {
  // The browser tests fail on any message.
  if (!glossary.has(id)) console.warn(`The glossary has no "${id}".`);
  return glossary.get(id);
}

/** @param {string} id */
export function termLabel(id) {
  return termEntry(id)?.label ?? id;
}

/** @param {string} id */
export function termMeaning(id) {
  return termEntry(id)?.meaning;
}

/**
 * @param {string} id
 * @param {string} [text]
 */
export function term(id, text = termLabel(id)) {
  const meaning = termMeaning(id);
  return meaning ? h("span", { class: "term", tabindex: 0, "data-tip": meaning }, text) : text;
}

/** @param {Basis} basis */
export function basisMark(basis) {
  return h("i", {
    class: `basis ${basis}`,
    role: "img",
    "aria-label": basis,
    "data-tip": `${termLabel(basis)}. ${termMeaning(basis)}`,
  });
}

export function basisKey() {
  /** @type {Basis[]} */
  const bases = ["measured", "derived", "estimated"];
  return h(
    "p",
    { class: "legend" },
    bases.map((basis) => h("span", {}, basisMark(basis), term(basis, basis))),
  );
}

/**
 * @param {number | undefined} value
 * @param {Basis | undefined} basis
 * @param {(value: number) => string} [format]
 * @param {string} [missing] Why there is no value.
 */
export function amount(value, basis, format = formatBytes, missing = "") {
  if (value === undefined) {
    const tip = missing ? `Not known: ${missing}` : "Not known";
    return h("span", { class: "unknown", role: "img", "aria-label": tip, "data-tip": tip }, "–");
  }
  const exact =
    [formatBytes, formatSignedBytes].includes(format) && Math.abs(value) >= 99999.5 && `${formatCount(value)} bytes`;
  return h("span", { class: "amount" }, h("span", { "data-tip": exact }, format(value)), basis && basisMark(basis));
}

/**
 * @template {string} Name
 * @param {Figures<NoInfer<Name>>} figures
 * @param {Name} name
 * @param {(value: number) => string} [format]
 */
export function figure(figures, name, format = formatBytes) {
  return amount(figures[name], figures.basis[name], format, figures.missing[name]);
}
