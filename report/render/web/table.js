// A table that sorts, unfolds groups and draws long lists a page at a time. Its state is in the address.
import { changeSetting, setting } from "./address.js";
import { Pager, refill } from "./controls.js";
import { emptyNote, fill, h } from "./dom.js";
import { termMeaning } from "./terms.js";

/**
 * A row, and the rows that it sums. `id` is a group's, and the same whatever the order or the search.
 * @template Item
 * @typedef {{ item: Item, id?: number, label?: string, members?: Branch<Item>[], open?: boolean }} Branch
 */

/** @param {{ title: string }} column */
const columnName = ({ title }) => title.toLowerCase().replaceAll(" ", "-");

/** @template Item */
export class Table {
  /**
   * @param {string} name Starts the names of its settings.
   * @param {Column<Item>[]} columns
   * @param {number} [pageSize]
   */
  constructor(name, columns, pageSize = 25) {
    this.name = name;
    this.columns = columns;
    /** @type {Branch<Item>[]} */
    this.branches = [];
    this.pager = new Pager(`${name}.rows`, pageSize, () => this.draw());
    this.headings = columns.map((column) => this.heading(column));
    this.body = h("tbody");
    this.foot = h("tfoot");
    this.nothing = emptyNote("Nothing matches.");
    const table = h("table", { class: "sortable" }, h("thead", {}, h("tr", {}, this.headings)), this.body, this.foot);
    this.element = h("div", {}, table, this.nothing, this.pager.element);
  }

  /**
   * @param {Item[]} items
   * @param {Item} [sum]
   */
  show(items, sum) {
    return this.showBranches(
      items.map((item) => ({ item })),
      sum,
    );
  }

  /**
   * @param {Branch<Item>[]} branches
   * @param {Item} [sum]
   */
  showBranches(branches, sum) {
    this.branches = branches;
    fill(this.foot, sum !== undefined && this.row({ item: sum }, 0));
    this.draw();
    return this.element;
  }

  /** @param {Column<Item>} column */
  heading(column) {
    const tip = { "data-tip": column.tip ?? (column.term && termMeaning(column.term)) };
    const title = column.key
      ? h("button", { ...tip, onclick: () => this.sortBy(column) }, column.title)
      : h("span", tip, column.title);
    return h("th", { scope: "col", class: column.numeric && "numeric" }, title);
  }

  /** The setting is a column's name, with a minus sign for the falling order. */
  order() {
    const chosen = setting(`${this.name}.sort`);
    const column = this.columns.find((each) => each.key && columnName(each) === chosen.replace(/^-/, ""));
    return { column, descending: chosen.startsWith("-") };
  }

  /** @param {Column<Item>} column */
  sortBy(column) {
    const before = this.order();
    const descending = before.column === column ? !before.descending : column.numeric;
    changeSetting(`${this.name}.sort`, (descending ? "-" : "") + columnName(column));
    this.draw();
  }

  /** @param {Branch<Item>[]} branches */
  sorted(branches) {
    const { column, descending } = this.order();
    const key = column?.key;
    if (!key) return branches;
    const keyed = branches.map((branch) => ({ branch, value: key(branch.item) }));
    keyed.sort(({ value: a }, { value: b }) => {
      if (a === undefined || b === undefined) return Number(a === undefined) - Number(b === undefined);
      return (a < b ? -1 : a > b ? 1 : 0) * (descending ? -1 : 1);
    });
    return keyed.map(({ branch }) => branch);
  }

  /** The groups that the reader has opened or closed. */
  toggled() {
    return new Set(setting(`${this.name}.toggled`).split(".").filter(Boolean).map(Number));
  }

  /**
   * @param {Branch<Item>} branch
   * @param {boolean} isOpen
   */
  unfolder({ id = 0, label }, isOpen) {
    const onclick = () => {
      const toggled = this.toggled();
      if (!toggled.delete(id)) toggled.add(id);
      changeSetting(`${this.name}.toggled`, [...toggled].join("."));
      this.draw();
    };
    const attributes = { id: `${this.name}-group-${id}`, "aria-label": label, "aria-expanded": String(isOpen) };
    return h("button", { class: "unfold", ...attributes, onclick });
  }

  /**
   * @param {Branch<Item>} branch
   * @param {number} depth
   * @param {boolean} [isOpen]
   */
  row(branch, depth, isOpen = false) {
    const [first, ...others] = this.columns;
    return h(
      "tr",
      { class: depth > 0 && "member", style: depth > 0 && `--depth:${depth}` },
      h("td", {}, branch.members && this.unfolder(branch, isOpen), first.cell(branch.item)),
      others.map((column) =>
        h("td", { class: column.numeric && "numeric", "data-title": column.title }, column.cell(branch.item)),
      ),
    );
  }

  draw() {
    const { column, descending } = this.order();
    this.headings.forEach((heading, i) => {
      if (this.columns[i] === column) heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
      else heading.removeAttribute("aria-sort");
    });
    const toggled = this.toggled();
    /** @type {(branches: Branch<Item>[], depth: number) => [Branch<Item>, number, boolean][]} */
    const unfolded = (branches, depth) =>
      this.sorted(branches).flatMap((branch) => {
        const isOpen = branch.id !== undefined && Boolean(branch.open) !== toggled.has(branch.id);
        return [[branch, depth, isOpen], ...(isOpen ? unfolded(branch.members ?? [], depth + 1) : [])];
      });
    refill(
      this.body,
      this.pager.cut(unfolded(this.branches, 0)).map((place) => this.row(...place)),
    );
    this.nothing.hidden = this.branches.length > 0;
    this.body.classList.toggle(
      "grouped",
      this.branches.some((branch) => branch.members),
    );
  }
}
