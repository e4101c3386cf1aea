// The program's source, with the bytes of each line.
import { addressOf } from "./address.js";
import { Pager, searchBox } from "./controls.js";
import { largest } from "./data.js";
import { bar, card, emptyNote, fill, footnote, gauge, h } from "./dom.js";
import { workColumns } from "./kernel_table.js";
import { functionLink, lineLink, scopeAddress } from "./scope_links.js";
import { siteTable } from "./site_tables.js";
import { fileName, lineName, notPlaced, sitesBy, siteSum } from "./sites.js";
import { figure, term } from "./terms.js";

/** @typedef {{ frame: Frame, own: Site[], all: Set<Site> }} SourceLine `all` has those of the functions that it calls. */

/**
 * By file, and then by line.
 * @param {Program} program
 */
export function sourceLines(program) {
  /** @type {Map<string, Map<number, SourceLine>>} */
  const files = new Map();
  /** @param {Frame | undefined} frame */
  const lineOf = (frame) => {
    if (!frame?.file || !frame.line) return undefined;
    const lines = files.get(frame.file) ?? new Map();
    const line = lines.get(frame.line) ?? { frame, own: [], all: new Set() };
    files.set(frame.file, lines.set(frame.line, line));
    return line;
  };
  for (const site of program.sites) {
    lineOf(site.function)?.own.push(site);
    for (const frame of site.frames) lineOf(frame)?.all.add(site);
  }
  return files;
}

/**
 * @param {Program} program
 * @param {string} file
 * @param {Map<number, SourceLine>} lines
 * @param {number} [chosen] Only the lines around this one are then shown.
 */
export function sourceListing(program, file, lines, chosen) {
  const text = Object.hasOwn(program.sources, file) ? program.sources[file] : undefined;
  const numbers = [...new Set([...lines.keys(), ...Object.keys(text ?? {}).map(Number)])]
    .filter((number) => chosen === undefined || Math.abs(number - chosen) <= 3)
    .sort((a, b) => a - b);
  const most = largest([...lines.values()].map(({ own }) => siteSum(own).total_dram));
  /** @param {Site[]} sites */
  const ownBytes = (sites) => {
    const sum = siteSum(sites);
    const read = (sum.total_read ?? 0) / most;
    return gauge(figure(sum, "total_dram"), bar("read", 0, read), bar("write", read, (sum.total_dram ?? 0) / most));
  };
  const rows = numbers.map((number, i) => {
    const line = lines.get(number);
    const classes = [i > 0 && number > numbers[i - 1] + 1 && "after-gap", number === chosen && "chosen"];
    const calls = line && line.all.size > line.own.length && figure(siteSum([...line.all]), "total_dram");
    const label = String(number);
    return h(
      "tr",
      { class: classes.filter(Boolean).join(" ") },
      h(
        "th",
        { scope: "row" },
        line ? h("a", { href: scopeAddress(line.frame), "aria-label": lineName(line.frame) }, label) : label,
      ),
      h("td", { class: "numeric" }, line && line.own.length > 0 && ownBytes(line.own)),
      h("td", { class: "numeric calls" }, calls),
      h("td", { class: "code" }, text ? h("code", {}, text[number]) : line && ["in ", functionLink(line.frame)]),
    );
  });
  const headings = ["Line", term("own-bytes"), term("with-calls"), "Source"].map((title, i) =>
    h("th", { scope: "col", class: i < 3 && "numeric" }, title),
  );
  return [
    h("table", { class: "listing" }, h("thead", {}, h("tr", {}, headings)), h("tbody", {}, rows)),
    !text &&
      footnote("Its text is not here: the file was missing or had changed, or the report was made without source."),
  ];
}

/** @param {string} file */
export function fileAddress(file) {
  return addressOf("source", { search: file });
}

/** @param {Program} program */
export function sourceView(program) {
  const files = [...sourceLines(program)]
    .map(([file, lines]) => ({ file, lines, sum: siteSum([...lines.values()].flatMap(({ own }) => own)) }))
    .sort((a, b) => (b.sum.total_dram ?? 0) - (a.sum.total_dram ?? 0));
  const ranking = siteTable("lines", "Line", workColumns, 8);
  const listings = h("div", { class: "stack" });
  /** @param {Frame | undefined} frame */
  const isFound = (frame) => search.matches(frame ? `${frame.file}:${frame.line} ${frame.name}` : notPlaced);
  const draw = () => {
    const sites = program.sites.filter((site) => isFound(site.function));
    const groups = sitesBy(sites, ({ function: frame }) => (frame ? `${frame.file} ${lineName(frame)}` : ""));
    const branches = groups.map(({ sites: [{ function: frame }], sum }) => {
      const title = () =>
        frame
          ? [lineLink(frame), frame.line !== undefined && [" in ", functionLink(frame)]]
          : term("not-placed", notPlaced);
      return { item: { ...sum, name: frame ? lineName(frame) : notPlaced, title } };
    });
    ranking.show(branches, sites);
    const found = files.filter(({ lines }) => [...lines.values()].some(({ frame }) => isFound(frame)));
    fill(
      listings,
      pager
        .cut(found)
        .map(({ file, lines }) =>
          card(h("span", { class: "name" }, fileName(file)), h("code", {}, file), sourceListing(program, file, lines)),
        ),
      files.length === 0 && emptyNote("No line is known. Compile with -g to see them."),
    );
  };
  const search = searchBox("Search files and functions", draw);
  const pager = new Pager("files", 4, draw, "files");
  draw();
  return [
    h("h1", {}, "Source"),
    card("Lines", "Totals over the run.", h("div", { class: "controls" }, search.element), ranking.element),
    h("div", {}, listings, pager.element),
  ];
}
