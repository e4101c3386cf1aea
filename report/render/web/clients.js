import { largest } from "./data.js";
import { bar, footnote, h, prose, track } from "./dom.js";
import { amount, term, termLabel } from "./terms.js";

/** @param {Client[]} clients */
export function clientBars(clients) {
  const most = largest(clients.map((client) => (client.dram_read ?? 0) + (client.dram_write ?? 0)));
  /** @param {Client} client */
  const row = (client) => {
    const read = Math.max(0, client.dram_read ?? 0) / most;
    const write = Math.max(0, client.dram_write ?? 0) / most;
    return h(
      "tr",
      {},
      h("th", { scope: "row" }, term(client.client), track(bar("read", 0, read), bar("write", read, read + write))),
      [client.dram_read, client.dram_write].map((bytes) =>
        h("td", { class: "numeric" }, amount(bytes, client.basis, undefined, client.note)),
      ),
    );
  };
  /**
   * @param {string} kind
   * @param {Child} title
   */
  const heading = (kind, title) =>
    h("th", { scope: "col", class: "numeric" }, h("i", { class: `swatch ${kind}` }), title);
  return [
    h(
      "table",
      { class: "clients" },
      h(
        "thead",
        {},
        h(
          "tr",
          {},
          h("th", { scope: "col" }, term("client")),
          heading("read", term("read")),
          heading("write", term("written")),
        ),
      ),
      h("tbody", {}, clients.map(row)),
    ),
    clients.map((client) => client.note && footnote(`${termLabel(client.client)}: `, prose(client.note))),
  ];
}
