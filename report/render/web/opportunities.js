// The bytes that need not move, with the dataflow of each case.
import { disclosure, Pager } from "./controls.js";
import { entryRows, groupBy, largest } from "./data.js";
import { bar, card, fill, gauge, h, legend, prose, svg } from "./dom.js";
import { counted, formatBytes, formatDuration } from "./format.js";
import { entryLink } from "./links.js";
import { lineLink, scopeAddress, scopeLink, tensorLink } from "./scope_links.js";
import { lineName } from "./sites.js";
import { amount, term } from "./terms.js";

const flowRowHeight = 30;
const flowGutter = 64;
const mostTensorLinks = 12;

/** @param {FlowEdge[]} edges */
const flowBytes = (edges) => edges.reduce((sum, edge) => sum + edge.bytes, 0);

/**
 * An arc for all that one launch hands to another through DRAM. In an optimizer, that is hundreds of tensors.
 * @param {FlowEdge[]} edges
 * @param {Program} program
 */
function flowArcs(edges, program) {
  const bundles = [...groupBy(edges, ({ from, to, saved }) => `${from} ${to} ${saved}`).values()];
  const widest = largest(bundles.map(flowBytes));
  return bundles.map((bundle) => {
    const [{ from, to, saved, tensor }, bytes] = [bundle[0], flowBytes(bundle)];
    if (from === undefined || to === undefined) return null;
    const [start, end] = [from, to].map((number) => (number + 0.5) * flowRowHeight);
    const reach = flowGutter * Math.max(-0.15, 0.6 - 0.15 * Math.abs(to - from));
    const name = tensor === undefined ? "Unnamed memory" : program.tensors[tensor].name;
    return svg("path", {
      class: saved ? "more" : "rest",
      d: `M${flowGutter} ${start}C${reach} ${start} ${reach} ${end} ${flowGutter} ${end}`,
      "stroke-width": 1 + (9 * bytes) / widest,
      "data-tip": `${name}${bundle.length > 1 ? ` and ${bundle.length - 1} more` : ""}: ${formatBytes(bytes)} read`,
    });
  });
}

/**
 * One row for each launch, in their order.
 * @param {Opportunity} opportunity
 * @param {Program} program
 */
function dataflow({ sites, edges }, program) {
  const launches = sites.map((index, number) => {
    const own = edges.filter((edge) => (edge.to ?? edge.from) === number);
    return { site: program.sites[index], all: flowBytes(own), needed: flowBytes(own.filter((edge) => !edge.saved)) };
  });
  const most = largest(launches.map(({ all }) => all));
  const arcs = flowArcs(edges, program);
  const rows = launches.map(({ site, all, needed }) =>
    h(
      "li",
      {},
      h(
        "span",
        {},
        site.function && [lineLink(site.function), " "],
        site.operator ? scopeLink(site.operator) : entryLink(site.rows[0]),
      ),
      gauge(amount(all, "estimated"), bar("rest", 0, needed / most), bar("more", needed / most, all / most)),
    ),
  );
  const size = { width: flowGutter, height: flowRowHeight * rows.length };
  return [
    h("div", { class: "dataflow" }, svg("svg", { ...size, "aria-hidden": "true" }, arcs), h("ol", {}, rows)),
    legend([
      ["more", "Traffic that the change removes or shrinks"],
      ["rest", "Traffic that stays"],
    ]),
  ];
}

/**
 * Its lines and modules, by the names that its text has for them. Repeated layers share one.
 * @param {Program} program
 * @param {Opportunity} opportunity
 * @returns {Map<string, Frame>}
 */
function placesOf(program, opportunity) {
  const frames = opportunity.scopes.flatMap(
    (name) => program.frames.find((each) => (each.kind === "module" ? each.name : lineName(each)) === name) ?? [],
  );
  const layers = groupBy(frames, (frame) => (frame.kind === "module" ? (frame.folded ?? frame.name) : lineName(frame)));
  return new Map(
    [...layers].map(([name, [first, other]]) => [first.kind === "module" && !other ? first.name : name, first]),
  );
}

/**
 * For `prose`: makes links of an opportunity's places.
 * @param {Program} program
 * @param {Opportunity} opportunity
 */
export function placeLinker(program, opportunity) {
  const places = placesOf(program, opportunity);
  /** @param {string} text */
  return (text) =>
    text.split(/([^\s,]+?)(?=[,:] | and \d+ more)/).map((part) => {
      const frame = places.get(part);
      return frame ? h("a", { href: scopeAddress(frame, part) }, h("code", {}, part)) : prose(part);
    });
}

/**
 * @param {Run} run
 * @param {Program} program
 * @param {Opportunity} opportunity
 */
function opportunityLinks(run, program, opportunity) {
  const places = [...placesOf(program, opportunity)].map(([name, frame]) =>
    frame.kind === "function" ? lineLink(frame) : scopeLink(frame, name),
  );
  const names = new Set(opportunity.tensors);
  const tensors = [
    ...groupBy(
      program.tensors.filter(({ name }) => names.has(name)),
      ({ folded }) => folded,
    ).values(),
  ];
  /** @type {Child[]} */
  const tensorLinks = tensors.slice(0, mostTensorLinks).map((layers) => tensorLink(layers[0], layers.length > 1));
  if (tensors.length > mostTensorLinks) tensorLinks.push(h("span", {}, `and ${tensors.length - mostTensorLinks} more`));
  /** @type {[string, Child[]][]} */
  const kinds = [
    ["Places", places],
    ["Tensors", tensorLinks],
    ["Kernels", entryRows(run, opportunity).map(entryLink)],
  ];
  return kinds.map(([title, links]) => links.length > 0 && h("p", { class: "names" }, h("small", {}, title), links));
}

/**
 * @param {Run} run
 * @param {Program} program
 * @param {number} index
 */
function opportunityItem(run, program, index) {
  const opportunity = program.opportunities[index];
  const { id, step_bytes: bytes, step_ns: time, sites, edges } = opportunity;
  const saving = [amount(bytes, "estimated"), time !== null && [" and ", amount(time, "estimated", formatDuration)]];
  return h(
    "article",
    { class: "finding actionable" },
    h("header", {}, h("h3", {}, term(id)), h("span", { class: "stake" }, "saves ", h("strong", {}, saving), " a step")),
    h("p", {}, prose(opportunity.text, undefined, placeLinker(program, opportunity))),
    h("p", { class: "next" }, h("b", {}, "Try: "), prose(opportunity.next_step)),
    disclosure(
      `change-${index}`,
      edges.length > 0
        ? `The dataflow of its ${counted(sites.length, "launch", "launches")}, and its places`
        : "Where it is",
      edges.length > 0 && dataflow(opportunity, program),
      opportunityLinks(run, program, opportunity),
    ),
  );
}

/** @param {Run} run */
export function opportunitiesCard(run) {
  const { program, steps } = run;
  if (!program || program.opportunities.length === 0) return null;
  const list = h("div", { class: "findings" });
  const draw = () =>
    fill(
      list,
      pager.cut([...program.opportunities.keys()]).map((index) => opportunityItem(run, program, index)),
    );
  const pager = new Pager("changes", 3, draw, "changes");
  draw();
  const floor = steps?.floor !== undefined && [
    "With all of it done, a step would move ",
    amount(steps.floor, "estimated"),
    ".",
  ];
  return card("Worth changing", floor, list, pager.element);
}
