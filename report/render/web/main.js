// The frame around every view, and the choice of view by the address.
import { currentPath, itemAt, latestAddress, noteAddress, setting } from "./address.js";
import { hasData, loadData, loadRun } from "./data.js";
import { changeView, diffView } from "./diff.js";
import { fill, h, notice } from "./dom.js";
import { flameView } from "./flame.js";
import { glossaryView } from "./glossary.js";
import { jobView } from "./job.js";
import { kernelView } from "./kernel.js";
import { overviewView } from "./overview.js";
import { runFactsView } from "./run_facts.js";
import { scopeView } from "./scope.js";
import { notPlaced, programOf } from "./sites.js";
import { sourceView } from "./source.js";
import { tensorsView, tensorView } from "./tensors.js";
import { basisKey, learnTerms } from "./terms.js";
import { themeButton } from "./theme.js";
import { installTooltip } from "./tooltip.js";

/**
 * @typedef {object} View
 * @property {string} [tab] Its name in the masthead, if it is there.
 * @property {string} [subject] What the second part of its address counts, if that is an index.
 * @property {(index?: string) => Child | Promise<Child>} draw Nothing if there is no such thing.
 */
/** @typedef {Map<string, View>} Views By the first part of an address. */

/** @returns {Promise<Views>} */
async function reportViews() {
  const run = await loadRun();
  /** @type {Views} */
  const views = new Map();
  views.set("", { tab: "Overview", draw: () => overviewView(run) });
  const program = (run.program = programOf(run));
  if (program) {
    const hasTensors = program.tensors.some((tensor) => tensor.name !== notPlaced);
    views.set("flame", { tab: "Flame graph", draw: () => flameView(program) });
    views.set("source", { tab: "Source", draw: () => sourceView(program) });
    views.set("scope", { draw: (kind) => scopeView(run, program, kind) });
    views.set("tensors", { tab: hasTensors ? "Tensors" : undefined, draw: () => tensorsView(program) });
    views.set("tensor", {
      subject: "tensor",
      draw: (index) => tensorView(run, program, itemAt(program.tensors, index)),
    });
  }
  views.set("kernel", { subject: "kernel", draw: (index) => kernelView(run, itemAt(run.rows, index)) });
  if (run.processes.length > 1 || run.missing_ranks.length > 0)
    views.set("job", { tab: "Job", draw: () => jobView(run) });
  views.set("run", {
    tab: "Device",
    subject: "process",
    draw: (index) => (index === undefined || itemAt(run.processes, index)) && runFactsView(run, Number(index ?? 0)),
  });
  return views;
}

/** @returns {Promise<Views>} */
async function diffViews() {
  const diff = await loadData("diff");
  /** @type {Views} */
  const views = new Map();
  views.set("", { tab: "Changes", draw: () => diffView(diff) });
  views.set("entry", { subject: "entry", draw: (index) => changeView(diff, itemAt(diff.kernels, index)) });
  return views;
}

/** @param {string} missing */
function missingView(missing) {
  return [
    h("h1", {}, `This report has no ${missing}.`),
    notice("The link may be for another run, or for a report on other kernels."),
    h("p", {}, h("a", { href: "#/" }, "← To the start")),
  ];
}

/** @param {Views} views */
async function currentView(views) {
  const [name = "", index] = currentPath();
  const view = views.get(name);
  if (!view) return missingView(`view called “${name}”`);
  return (await view.draw(index)) || missingView(view.subject ? `${view.subject} “${index ?? ""}”` : `such ${index}`);
}

/** @param {KeyboardEvent} event */
function focusSearch(event) {
  const box = document.querySelector("input[type=search]");
  if (event.key !== "/" || !(box instanceof HTMLElement) || event.target === box) return;
  event.preventDefault();
  box.focus();
}

/**
 * The focus stays on the control that was used, or on its like in the new view. Else it goes to the link that leads
 * back to the view that was left, if the reader came from there, or to the heading.
 * @param {HTMLElement} content
 * @param {string | undefined} focusedId
 * @param {string | undefined} usedLink
 */
function placeFocus(content, focusedId, usedLink) {
  if (document.activeElement?.closest(".masthead")) return;
  const link = [...content.querySelectorAll("a")].find((each) => each.getAttribute("href") === usedLink);
  const heading = content.querySelector("h1");
  if (heading) heading.tabIndex = -1;
  (document.getElementById(focusedId ?? "") ?? link ?? heading)?.focus({ preventScroll: true });
}

/** @param {Views} views */
async function openViews(views) {
  views.set("terms", { tab: "Terms", draw: glossaryView });
  const tabs = [...views].flatMap(([path, { tab }]) => (tab ? { path, link: h("a", {}, tab) } : []));
  const content = h("main", { class: "stack" });
  const title = document.title;
  /** @type {Map<string, { scroll: number, usedLink: string }>} */
  const departures = new Map();
  /** @param {HashChangeEvent} [event] */
  const navigate = async (event) => {
    const address = location.hash;
    if (event) departures.set(new URL(event.oldURL).hash || "#/", { scroll: scrollY, usedLink: address });
    const view = await currentView(views);
    if (address !== location.hash) return;
    noteAddress();
    const focusedId = document.activeElement?.id;
    fill(content, view);
    const [name = ""] = currentPath();
    document.title = name ? `${content.querySelector("h1")?.textContent} - ${title}` : title;
    for (const { path, link } of tabs) {
      link.href = path === name ? `#/${path}` : latestAddress(path);
      link.setAttribute("aria-current", path === name ? "page" : "false");
    }
    const departure = departures.get(address || "#/");
    if (event) placeFocus(content, focusedId, departure?.usedLink);
    if (!content.isConnected) document.getElementById("plain")?.replaceWith(masthead, content, footer);
    const target = setting("at") && document.getElementById(setting("at"));
    if (target && !departure) target.scrollIntoView();
    else scrollTo(0, departure?.scroll ?? 0);
  };
  const links = tabs.map(({ link }) => link);
  const brand = h("a", { class: "brand", href: "#/" }, "dramlens");
  const masthead = h(
    "header",
    { class: "masthead" },
    h("div", {}, brand, h("nav", { "aria-label": "Views" }, links), themeButton()),
  );
  const footer = h("footer", {}, "The mark after a figure says how it is known:", basisKey());
  history.scrollRestoration = "manual";
  await navigate();
  installTooltip();
  addEventListener("hashchange", navigate);
  addEventListener("keydown", focusSearch);
}

// The plain text comes back if this browser cannot draw the page.
document.body.classList.add("starting");
try {
  learnTerms(await loadData("glossary"));
  await openViews(await (hasData("diff") ? diffViews() : reportViews()));
} finally {
  document.body.classList.remove("starting");
}
