// The table of tensors, and the view of one.
import { changeSetting, setting } from "./address.js";
import { choice, searchBox } from "./controls.js";
import { card, h, stat } from "./dom.js";
import { counted, formatBytes } from "./format.js";
import { scopeHeading } from "./scope.js";
import { tensorLink } from "./scope_links.js";
import {
  placesCard,
  siteKernelsCard,
  siteTable,
  siteTensorsCard,
  tensorBranches,
  tensorColumns,
} from "./site_tables.js";
import { notPlaced, splitByTensor } from "./sites.js";
import { term, termLabel } from "./terms.js";

/** @param {Program} program */
export function tensorsView(program) {
  const table = siteTable("tensors", "Tensor", tensorColumns, 25);
  const named = program.tensors.filter((tensor) => tensor.name !== notPlaced);
  const allParts = splitByTensor(program.sites);
  const draw = () => {
    const role = roles.input.value;
    const found = new Set(
      (role ? named.filter((tensor) => tensor.role === role) : program.tensors).filter((tensor) =>
        search.matches(`${tensor.name}\n${tensor.folded}`),
      ),
    );
    const parts = allParts.filter((part) => found.has(part.uses[0].tensor));
    table.show(tensorBranches(parts), parts);
  };
  const redraw = () => {
    changeSetting("tensors.toggled", "");
    draw();
  };
  /** @type {[string, string][]} */
  const present = [...new Set(named.map((tensor) => tensor.role))].map((role) => [role, termLabel(`role-${role}`)]);
  const search = searchBox("Search names", redraw);
  const roles = choice("role", "Role", [["", "All"], ...present], redraw);
  draw();
  return [
    h("h1", {}, "Tensors"),
    card(
      [term("DRAM"), " bytes by ", term("tensor", "tensor")],
      "Totals over the run. Open one to see who reads and writes it.",
      h("div", { class: "controls" }, search.element, present.length > 1 && roles.element),
      table.element,
    ),
  ];
}

/**
 * @param {Run} run
 * @param {Program} program
 * @param {Tensor | undefined} tensor
 */
export function tensorView(run, program, tensor) {
  if (!tensor) return null;
  const layers = program.tensors.filter((other) => other.folded === tensor.folded && other.role === tensor.role);
  const isAll = setting("layers") === "all";
  const chosen = new Set(isAll ? layers : [tensor]);
  const parts = splitByTensor(program.sites, (other) => chosen.has(other));
  const about =
    tensor.name === notPlaced
      ? term("not-placed", "Bytes that no tensor accounts for")
      : [
          term(`role-${tensor.role}`),
          layers.length > 1 &&
            (isAll ? `: ${counted(layers.length, "tensor")}` : [", one of ", tensorLink(tensor, true)]),
        ];
  const size = [...chosen].reduce((bytes, each) => bytes + each.bytes, 0);
  return [
    scopeHeading(run, isAll ? tensor.folded : tensor.name, about, parts, size > 0 && stat("Size", formatBytes(size))),
    placesCard(parts, "The lines, modules and operators that read and write it."),
    siteKernelsCard(parts, "Only the bytes that they move of it."),
    chosen.size > 1 && siteTensorsCard(parts, "One for each layer.", "Layers"),
  ];
}
