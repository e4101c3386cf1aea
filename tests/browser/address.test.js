// The address holds each view's state, every name leads somewhere, and the keyboard keeps its place.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import {
  cardOf,
  changeView,
  launchBrowser,
  readJson,
  reload,
  reportOn,
  squeezed,
  syntheticFile,
  visit,
  withPage,
} from "./harness.js";

const browser = await launchBrowser();
after(() => browser.close());

const [train, sample, graphs] = ["train", "sample", "graphs"].map((name) => reportOn(name, "html"));
const onPage = (title, file, use, hash) => test(title, () => withPage(browser, file, use, { hash }));

/** All that the reader sees and has chosen. */
async function stateOf(page) {
  await page.evaluate(() => new Promise(requestAnimationFrame).then(() => new Promise(requestAnimationFrame)));
  return page.locator("main").evaluate((main) => ({
    text: main.innerText,
    chosen: [...main.querySelectorAll("input, select")].map((input) => `${input.value} ${input.checked}`),
    orders: [...main.querySelectorAll("th")].map((heading) => heading.ariaSort),
  }));
}

/** Each action must change the view, and a reload must then show the same. */
async function assertKept(page, ...actions) {
  for (const action of actions) {
    const before = await stateOf(page);
    await action();
    const changed = await stateOf(page);
    assert.notDeepEqual(changed, before, `${action} did nothing`);
    await reload(page);
    assert.deepEqual(await stateOf(page), changed, String(action));
  }
}

onPage("the overview survives a reload after each of its controls", train, (page) => {
  const table = cardOf(page, "Kernels");
  return assertKept(
    page,
    () => table.getByRole("button", { name: "Launches" }).click(),
    () => table.locator(".unfold").first().click(),
    () => table.getByRole("button", { name: "Show more" }).click(),
    () => page.getByRole("searchbox").fill("elementwise <"),
    () => page.getByLabel("Group by").selectOption("shape"),
    () => page.getByLabel("Only with something to try").check(),
    () => page.getByRole("button", { name: "Show more findings" }).click(),
    () => cardOf(page, "Copies and memsets").getByRole("button", { name: "Time" }).click(),
  );
});

onPage("so do the other views", sample, async (page) => {
  await assertKept(page, () => page.getByLabel("Show PCIe instead").check());
  await visit(page, "#/kernel/1");
  await assertKept(
    page,
    () => page.getByText("Full name").click(),
    () => page.getByText("Raw counters").click(),
    () => page.getByRole("button", { name: "Mean" }).click(),
  );
  await visit(page, "#/terms");
  await assertKept(page, () => page.getByRole("searchbox").fill("sector"));
});

onPage("so does a diff", syntheticFile("diff.html"), (page) =>
  assertKept(
    page,
    () => page.getByLabel("Show").selectOption("all"),
    () => page.getByRole("button", { name: "Show more" }).click(),
    () => page.getByRole("searchbox").fill("<6"),
    () => page.getByText("Full names").first().click(),
  ),
);

onPage("a link to nothing says so", train, async (page) => {
  const messages = {
    "#/kernel/9999": "kernel “9999”",
    "#/kernel/": "kernel “”",
    "#/kernel/length": "kernel “length”",
    "#/run/1": "process “1”",
    "#/job": "view called “job”",
    "#/constructor": "view called “constructor”",
  };
  for (const [hash, missing] of Object.entries(messages)) {
    await visit(page, hash);
    assert.equal(await page.locator("h1").innerText(), `This report has no ${missing}.`);
  }
  await visit(page, "#/?kernels.sort=x&kernels.rows=-3&kernels.toggled=a.b&group=y&findings=1e999");
  assert.equal(await cardOf(page, "Kernels").locator("tbody tr").count(), 15, "settings that mean nothing are ignored");
});

onPage("each kernel in the verdict is a link to that one entry", train, async (page) => {
  const report = readJson(reportOn("train", "json"));
  const advised = report.findings[0].kernel;
  const links = page.locator(".verdict a");
  assert.deepEqual(await links.evaluateAll((all) => all.map((link) => link.hash)), [
    `#/kernel/${advised}`,
    "#/kernel/0",
  ]);
  await changeView(page, () => links.first().click());
  assert.equal(await page.locator("h1").innerText(), report.kernels[advised].short_name);
});

onPage("a graph and its nodes lead to each other", graphs, async (page) => {
  const { kernels } = readJson(reportOn("graphs", "json"));
  const { graph } = kernels.find((entry) => entry.short_name === "half_node");
  await visit(page, `#/kernel/${kernels.findIndex((entry) => entry.name === graph)}`);
  const nodes = cardOf(page, "Nodes").locator("a.name");
  assert.deepEqual(await nodes.allTextContents(), ["whole_node", "half_node"]);
  await changeView(page, () => nodes.last().click());
  assert.equal(await page.locator("h1").innerText(), "half_node");
  await changeView(page, () => cardOf(page, "Launch").getByRole("link", { name: graph }).click());
  assert.equal(await page.locator("h1").innerText(), graph);
});

onPage(
  "a range's name leads to its kernels",
  syntheticFile("many.html"),
  async (page) => {
    await changeView(page, () => page.getByRole("link", { name: "backward" }).click());
    assert.match(await squeezed(cardOf(page, "Kernels").locator("tbody tr").first()), /^backward 70 shapes .* 420 /);
    assert.ok((await cardOf(page, "Kernels").boundingBox()).y < 100, "the table is brought into view");
  },
  "#/kernel/3",
);

onPage("the focus stays where the keyboard left it", train, async (page) => {
  const focused = () => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);
  const table = cardOf(page, "Kernels");
  await table.getByRole("button", { name: "Written" }).press("Enter");
  assert.equal(await focused(), "Written");
  await table.locator(".unfold").first().press("Enter");
  assert.match(await focused(), /^Shapes of /);
  await table.getByRole("button", { name: "Show more" }).press("Enter");
  assert.equal(await focused(), "Show fewer", "the button that was pressed has gone");

  const link = table.locator("tbody .entry a").nth(20);
  const name = await link.textContent();
  await changeView(page, () => link.press("Enter"));
  assert.equal(await page.evaluate(() => document.activeElement.tagName), "H1");
  await changeView(page, () => page.goBack());
  assert.equal(await focused(), name);

  await visit(page, "#/kernel/1");
  await changeView(page, () => page.getByRole("link", { name: "Next" }).press("Enter"));
  assert.equal(await focused(), "Next");
  await changeView(page, () => page.getByRole("link", { name: "Terms" }).press("Enter"));
  assert.equal(await focused(), "Terms");
});
