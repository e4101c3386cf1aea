import { Pager } from "./controls.js";
import { fill, h, prose } from "./dom.js";
import { formatBytes } from "./format.js";
import { entryLink } from "./links.js";
import { term } from "./terms.js";

/**
 * @param {Finding} finding
 * @param {Row} [row] The kernel to link to.
 */
export function findingItem(finding, row) {
  const happened = finding.text.slice(0, finding.text.length - finding.next_step.length);
  const scope = finding.actionable ? term("at-stake", "at stake") : "over the run";
  const stake =
    finding.total_bytes >= 1 &&
    h("span", { class: "stake" }, h("strong", {}, formatBytes(finding.total_bytes)), " ", scope);
  return h(
    "article",
    { class: finding.actionable ? "finding actionable" : "finding" },
    h("header", {}, h("h3", {}, term(finding.id)), stake),
    row && h("p", {}, entryLink(row)),
    h("p", {}, prose(happened)),
    finding.next_step && h("p", { class: "next" }, finding.actionable && h("b", {}, "Try: "), prose(finding.next_step)),
  );
}

/** @param {Run} run */
export function topFindings(run) {
  const list = h("div", { class: "findings" });
  /** @param {Finding} finding */
  const item = (finding) => findingItem(finding, finding.kernel === undefined ? undefined : run.rows[finding.kernel]);
  const draw = () => fill(list, pager.cut(run.findings).map(item));
  const pager = new Pager("findings", 3, draw, "findings");
  draw();
  return [list, pager.element];
}
