// Some sites as tables: by their places, their kernels and their tensors.
import { largest } from "./data.js";
import { card, h } from "./dom.js";
import { counted, formatBytes } from "./format.js";
import { byteColumns, workColumns } from "./kernel_table.js";
import { entryLink } from "./links.js";
import { lineLink, scopeLink, tensorLink } from "./scope_links.js";
import { lineName, notPlaced, outsideLaunches, sitesBy, siteSum, splitByTensor } from "./sites.js";
import { Table } from "./table.js";
import { term } from "./terms.js";

/** @typedef {SiteSum & { name: string, title: () => Child, role?: string, size?: number }} SiteRow */

/**
 * @param {string} name Of the table's settings.
 * @param {string} title
 * @param {Column<SiteRow>[]} middle
 * @param {number} pageSize
 */
export function siteTable(name, title, middle, pageSize) {
  let most = 0;
  /** @type {Column<SiteRow>[]} */
  const columns = [
    { title, key: (row) => row.name.toLowerCase(), cell: (row) => row.title() },
    ...middle,
    ...byteColumns(() => most, "own-writes"),
  ];
  const table = new Table(name, columns, pageSize);
  /**
   * @param {import("./table.js").Branch<SiteRow>[]} branches
   * @param {Site[]} sites All that they hold.
   */
  const show = (branches, sites) => {
    most = largest(branches.map(({ item }) => item.total_dram));
    const sum = { ...siteSum(sites), name: "", title: () => "Together" };
    return table.showBranches(branches, branches.length > 1 ? sum : undefined);
  };
  return { element: table.element, show };
}

/** @param {...Child} parts */
function dotted(...parts) {
  return parts.filter(Boolean).map((part, i) => [i > 0 && " · ", part]);
}

/**
 * Repeated layers share a row.
 * @param {Site[]} sites
 * @param {string} subtitle
 */
export function placesCard(sites, subtitle) {
  /** @param {Site} site */
  const keyOf = ({ function: frame, module, operator, phase }) =>
    [frame && lineName(frame), module?.folded, operator?.name, phase, frame?.file].join("\n");
  const branches = sitesBy(sites, keyOf).map(({ sites: alike, sum }) => {
    const { function: frame, module, operator, phase } = alike[0];
    const title = () => {
      const isFolded = alike.some((site) => site.module?.name !== module?.name);
      const links = dotted(
        frame && lineLink(frame),
        module && scopeLink(module, isFolded ? module.folded : module.name),
        operator && scopeLink(operator),
      );
      return [links.length > 0 ? links : term("not-placed", notPlaced), phase && [" ", phaseTag(phase)]];
    };
    return { item: { ...sum, name: keyOf(alike[0]), title } };
  });
  return card("Places", subtitle, siteTable("places", "Place", workColumns, 8).show(branches, sites));
}

/** @param {string} phase */
export function phaseTag(phase) {
  return h("span", { class: "tag" }, h("i", { class: `swatch ${phase}` }), term(phase, phase));
}

/**
 * @param {Site[]} sites
 * @param {string} subtitle
 */
export function siteKernelsCard(sites, subtitle) {
  const branches = sitesBy(sites, (site) => site.rows.map((row) => row.index).join()).map(
    ({ sites: [{ rows }], sum }) => ({
      item: {
        ...sum,
        name: rows[0]?.short_name ?? "",
        title: () => (rows.length > 0 ? dotted(...rows.map(entryLink)) : outsideLaunches),
      },
    }),
  );
  return card("Its kernels", subtitle, siteTable("work", "Kernel", workColumns, 8).show(branches, sites));
}

/** @type {Column<SiteRow>[]} */
export const tensorColumns = [
  {
    title: "Role",
    term: "role",
    numeric: true,
    key: (row) => row.role,
    cell: ({ role }) => role && term(`role-${role}`),
  },
  {
    title: "Size",
    tip: "The largest, if it is made again and again. For several layers, their sum.",
    numeric: true,
    key: (row) => row.size,
    cell: ({ size }) => (size ? formatBytes(size) : null),
  },
];

/**
 * The tensors of repeated layers stand together under their sum.
 * @param {Site[]} parts As splitByTensor gives them.
 * @returns {import("./table.js").Branch<SiteRow>[]}
 */
export function tensorBranches(parts) {
  /** @param {Site} part */
  const tensorOf = (part) => part.uses[0].tensor;
  return sitesBy(parts, (part) => `${tensorOf(part).role} ${tensorOf(part).folded}`).map(({ sites: alike, sum }) => {
    const members = sitesBy(alike, (part) => String(tensorOf(part).index)).map(({ sites: [part], sum: own }) => {
      const tensor = tensorOf(part);
      const role = tensor.name === notPlaced ? undefined : tensor.role;
      return { tensor, item: { ...own, name: tensor.name, role, size: tensor.bytes, title: () => tensorLink(tensor) } };
    });
    if (members.length === 1) return members[0];
    const first = members.map(({ tensor }) => tensor).reduce((a, b) => (a.index < b.index ? a : b));
    const size = members.reduce((bytes, { tensor }) => bytes + tensor.bytes, 0);
    const title = () => [tensorLink(first, true), " ", h("small", {}, counted(members.length, "tensor"))];
    const item = { ...sum, name: first.folded, role: first.role, size, title };
    return { item, id: first.index, label: `Tensors of ${first.folded}`, members };
  });
}

/**
 * @param {Site[]} sites
 * @param {string} subtitle
 * @param {string} [title]
 */
export function siteTensorsCard(sites, subtitle, title = "Its tensors") {
  const parts = splitByTensor(sites);
  if (parts.every((part) => part.uses[0].tensor.name === notPlaced)) return null;
  return card(title, subtitle, siteTable("tensors", "Tensor", tensorColumns, 8).show(tensorBranches(parts), parts));
}
