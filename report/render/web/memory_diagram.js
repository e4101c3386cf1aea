// The way from the threads to DRAM, with a cold launch's bytes on each link.
import { largest } from "./data.js";
import { card, h } from "./dom.js";
import { figure, term } from "./terms.js";

/** @param {Kernel} kernel */
export function memoryDiagram(kernel) {
  const { flow, cold } = kernel;
  const values = [flow.sm_read, flow.sm_write, flow.l2_read, flow.l2_write, cold.dram_read, cold.dram_write];
  if (values.every((value) => value === undefined)) return null;
  const most = largest(values) || 1;
  /**
   * @param {string} kind
   * @param {number | undefined} bytes
   */
  const arrow = (kind, bytes) =>
    h("i", {
      class: `arrow ${kind} ${bytes && bytes > 0 ? "" : "idle"}`,
      style: `--girth:${2 + 2 * Math.round(7 * Math.sqrt(Math.max(0, bytes ?? 0) / most))}px`,
    });
  /**
   * @template {string} Name
   * @param {Figures<NoInfer<Name>>} figures
   * @param {Name} read
   * @param {Name} write
   * @param {Child} [written]
   */
  const link = (figures, read, write, written = "written") =>
    h(
      "div",
      { class: "link" },
      h("span", {}, h("small", {}, "read"), figure(figures, read)),
      arrow("read", figures[read]),
      arrow("write", figures[write]),
      h("span", {}, h("small", {}, written), figure(figures, write)),
    );
  /** @param {...Child} content */
  const level = (...content) => h("div", { class: "level" }, content);
  const waiting =
    (cold.dram_write_deferred ?? 0) >= 1 &&
    h("small", {}, figure(cold, "dram_write_deferred"), " ", term("deferred", "still here at the end"));
  return card(
    "The way to DRAM",
    ["Bytes of one ", term("cold", "cold"), " launch."],
    h(
      "div",
      { class: "diagram" },
      level(term("SM", "SM threads")),
      link(flow, "sm_read", "sm_write"),
      level(term("L1", "L1 cache")),
      link(flow, "l2_read", "l2_write"),
      level(term("L2", "L2 cache"), waiting),
      link(cold, "dram_read", "dram_write", term("written-while-running", "written while it ran")),
      level(term("DRAM")),
    ),
  );
}
