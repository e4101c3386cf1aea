// The view of one line, function, module or operator.
import { setting } from "./address.js";
import { card, h, stat } from "./dom.js";
import { bytesByPhase } from "./flame.js";
import { formatBytes, formatCount, formatDuration, formatPercent } from "./format.js";
import { functionLink } from "./scope_links.js";
import { phaseTag, placesCard, siteKernelsCard, siteTensorsCard } from "./site_tables.js";
import { fileName, lineName, siteSum } from "./sites.js";
import { fileAddress, sourceLines, sourceListing } from "./source.js";
import { amount, figure, term } from "./terms.js";

/**
 * @param {Run} run
 * @param {string} name
 * @param {Child} kind
 * @param {Site[]} sites
 * @param {Child} [firstStats]
 */
export function scopeHeading(run, name, kind, sites, firstStats) {
  const sum = siteSum(sites);
  const share = sum.total_dram !== undefined && `${formatPercent(sum.total_dram / (run.total_dram || 1))} of the run`;
  const phases = bytesByPhase(sites).map(({ phase, bytes }) =>
    h("span", { class: "keep" }, phaseTag(phase), ` ${formatBytes(bytes)}`),
  );
  return h(
    "div",
    { class: "kernel-heading" },
    h(
      "div",
      {},
      h("h1", { class: "name" }, name),
      h("p", { class: "quiet" }, kind),
      h("p", { class: "phases" }, phases),
    ),
    h(
      "div",
      { class: "stats" },
      firstStats ?? [
        stat(term("launch", "Launches"), formatCount(sum.launches)),
        stat(term("time"), amount(sum.total_ns || undefined, sum.time_basis, formatDuration, "it was not timed")),
      ],
      stat(term("read"), figure(sum, "total_read")),
      stat(term("own-writes"), figure(sum, "total_write")),
      stat(term("total"), figure(sum, "total_dram"), share),
    ),
  );
}

/**
 * Whether a frame is the one that the address names. A module's name may stand for all its layers.
 * @param {string | undefined} kind
 * @returns {(frame: Frame) => boolean}
 */
function chosenScope(kind) {
  const [name, file, line] = ["name", "file", "line"].map(setting);
  if (kind === "line") return (frame) => frame.file === file && String(frame.line) === line;
  return (frame) => frame.kind === kind && (frame.file ?? "") === file && [frame.name, frame.folded].includes(name);
}

/**
 * @param {Run} run
 * @param {Program} program
 * @param {string | undefined} kind
 */
export function scopeView(run, program, kind) {
  const isChosen = chosenScope(kind);
  const frame = program.frames.find(isChosen);
  if (!kind || !frame) return null;
  const sites = program.sites.filter((site) =>
    kind === "operator" ? site.operator && isChosen(site.operator) : site.frames.some(isChosen),
  );
  const file = frame.file ?? "";
  const lines = kind === "line" ? sourceLines(program).get(file) : undefined;
  const about = [
    kind === "line" ? ["A line of ", functionLink(frame)] : kind === "function" ? "A function" : term(kind),
    file && [" in ", h("a", { class: "name", href: fileAddress(file) }, fileName(file))],
    kind !== "operator" && ", with all that it calls",
  ];
  return [
    scopeHeading(run, kind === "line" ? lineName(frame) : setting("name"), about, sites),
    lines && card("Source", null, sourceListing(program, file, lines, frame.line)),
    placesCard(sites, "The lines, modules and operators that launch its work."),
    siteKernelsCard(sites, "Only their launches from here."),
    siteTensorsCard(sites, "Only the bytes moved from here."),
  ];
}
