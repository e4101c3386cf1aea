// The frame around every view, and the choice of view by the address.
import { currentPath, itemAt, latestAddress, noteAddress, setting } from "./address.js";
import { hasData, loadData, loadRun } from "./data.js";
import { changeView, diffView } from "./diff.js";
import { fill, h, notice } from "./dom.js";
import { glossaryView } from "./glossary.js";
import { jobView } from "./job.js";
import { kernelView } from "./kernel.js";
import { overviewView } from "./overview.js";
import { runFactsView } from "./run_facts.js";
import { basisKey, learnTerms } from "./terms.js";
import { themeButton } from "./theme.js";
import { installTooltip } from "./tooltip.js";

/**
 * @typedef {object} View
 * @property {string} [tab] Its name in the masthead, if it is there.
 * @property {string} [subject] What the index in its address counts.
 * @property {(index?: string) => Child | Promise<Child>} draw Nothing if there is no such thing.
 */
/** @typedef {Map<string, View>} Site By the first part of an address. */

/** @returns {Promise<Site>} */
async function reportSite() {
  const run = await loadRun();
  /** @type {Site} */
  const site = new Map();
  site.set("", { tab: "Overview", draw: () => overviewView(run) });
  site.set("kernel", { subject: "kernel", draw: (index) => kernelView(run, itemAt(run.rows, index)) });
  if (run.processes.length > 1 || run.missing_ranks.length > 0)
    site.set("job", { tab: "Job", draw: () => jobView(run) });
  site.set("run", {
    tab: "Device",
    subject: "process",
    draw: (index) => (index === undefined || itemAt(run.processes, index)) && runFactsView(run, Number(index ?? 0)),
  });
  return site;
}

/** @returns {Promise<Site>} */
async function diffSite() {
  const diff = await loadData("diff");
  /** @type {Site} */
  const site = new Map();
  site.set("", { tab: "Changes", draw: () => diffView(diff) });
  site.set("entry", { subject: "entry", draw: (index) => changeView(diff, itemAt(diff.kernels, index)) });
  return site;
}

/** @param {string} missing */
function missingView(missing) {
  return [
    h("h1", {}, `This report has no ${missing}.`),
    notice("The link may be for another run, or for a report on other kernels."),
    h("p", {}, h("a", { href: "#/" }, "← To the start")),
  ];
}

/** @param {Site} site */
async function currentView(site) {
  const [name = "", index] = currentPath();
  const view = site.get(name);
  if (!view) return missingView(`view called “${name}”`);
  return (await view.draw(index)) || missingView(`${view.subject} “${index ?? ""}”`);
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

/** @param {Site} site */
async function openSite(site) {
  site.set("terms", { tab: "Terms", draw: glossaryView });
  const tabs = [...site].flatMap(([path, { tab }]) => (tab ? { path, link: h("a", {}, tab) } : []));
  const content = h("main", { class: "stack" });
  const title = document.title;
  /** @type {Map<string, { scroll: number, usedLink: string }>} */
  const departures = new Map();
  /** @param {HashChangeEvent} [event] */
  const navigate = async (event) => {
    const address = location.hash;
    if (event) departures.set(new URL(event.oldURL).hash || "#/", { scroll: scrollY, usedLink: address });
    const view = await currentView(site);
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
  await openSite(await (hasData("diff") ? diffSite() : reportSite()));
} finally {
  document.body.classList.remove("starting");
}
