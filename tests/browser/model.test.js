// A run with as many shapes as a real model has. The profiles are synthetic.
import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { after, test } from "node:test";
import {
  assertBytes,
  assertTidy,
  bytesIn,
  cardOf,
  changeView,
  launchBrowser,
  squeezed,
  syntheticProfile,
  withPage,
  written,
} from "./harness.js";

const browser = await launchBrowser();
after(() => browser.close());

const MB = 1e6;
// Seven shapes of one kernel take nearly all the time. 280 tiny ones lie around them and far away in the roofline.
const large = Array.from({ length: 7 }, (_, i) => ({
  name: "void model::gelu<float>(float*)",
  grid: 1000 * (i + 1),
  loaded: 16 * MB * (i + 1),
  stride: 1 + (i % 3),
  stored: 8 * MB,
  ns: 400_000 * 1.5 ** i,
  launches: 100,
}));
const tiny = Array.from({ length: 280 }, (_, i) => ({
  name: `void model::small<${i % 40}>(float*)`,
  grid: i + 1,
  loaded: 256 * 2 ** (i % 12),
  stride: 1 + (i % 3),
  stored: 256 * 2 ** (i % 7),
  ns: 4000 + 50 * i,
  launches: 40,
}));
const profile = syntheticProfile("model", { kernels: [...large, ...tiny] });
const model = written("model.html", "report", profile);

const bytesOf = (shapes) => {
  const sum = (each) => shapes.reduce((total, shape) => total + shape.launches * each(shape), 0);
  const [read, stored] = [sum((shape) => shape.loaded * shape.stride), sum((shape) => shape.stored)];
  return [read, stored, read + stored];
};

test("the page of 287 shapes is under 5 MB", () => assert.ok(statSync(model).size < 5 * MB));

test("a kernel's shapes stand together under their sum, also in a search", () =>
  withPage(browser, model, async (page) => {
    const table = cardOf(page, "Kernels");
    const rows = table.locator("tbody tr");
    assert.match(await squeezed(rows.first()), /^gelu<float> 7 shapes .*\b700 /);
    assertBytes(await bytesIn(rows.first()), bytesOf(large), "the kernel");
    assertBytes(await bytesIn(table.locator("tfoot")), bytesOf([...large, ...tiny]), "all");
    await page.getByRole("button", { name: "Shapes of gelu<float>" }).click();
    assert.equal(await table.locator(".member").count(), 7);

    await page.getByRole("searchbox").fill("small<3");
    const found = tiny.filter((shape) => shape.name.includes("small<3"));
    assert.equal(await table.getByRole("status").innerText(), `${found.length} of 287 shapes`);
    assertBytes(await bytesIn(table.locator("tfoot")), bytesOf(found), "the search");
    assert.match(await squeezed(rows.first()), /^small<3\d?> 7 shapes/);
    assert.equal(await rows.nth(7).getAttribute("class"), "member");
    await assertTidy(page);
  }));

test("the roofline's large kernels can be seen and picked", () =>
  withPage(browser, model, async (page) => {
    await page.locator(".dot").first().scrollIntoViewIfNeeded();
    const dots = await page.locator(".dot").evaluateAll((all) =>
      all.map((dot) => {
        const { x, y, width } = dot.getBoundingClientRect();
        const points = [0.2, 0.5, 0.8].flatMap((across) =>
          [0.3, 0.5, 0.7].map((down) => [x + across * width, y + down * width]),
        );
        const free = points.filter((point) => document.elementFromPoint(...point) === dot);
        return { name: dot.parentNode.ariaLabel, width, free };
      }),
    );
    const big = dots.filter(({ name }) => name.startsWith("gelu"));
    assert.equal(big.length, 7);
    const widest = Math.max(...dots.filter((dot) => !big.includes(dot)).map((dot) => dot.width));
    for (const { name, width, free } of big)
      assert.ok(width > widest && free.length >= 5, `${name}: ${width} px, ${free.length}`);
    await changeView(page, () => page.mouse.click(...big.find(({ name }) => name.includes("7000 ×")).free[0]));
    assert.match(await squeezed(page.locator(".kernel-heading")), /^gelu<float> grid × block 7000 × 256/);
  }));

test("a diff of two models filters by status, and tells each run's caveats and a changed launch count", () => {
  const fused = { name: "fused", loaded: 4 * MB, stored: MB };
  const kernels = [{ ...large[0], launches: 150 }, ...large.slice(1), ...tiny.slice(2), fused];
  const diff = written("models.html", "diff", profile, syntheticProfile("changed", { kernels, complete: false }));
  return withPage(browser, diff, async (page) => {
    assert.match(await squeezed(page.locator(".verdict")), /In the new run: A process was cut short/);
    assert.doesNotMatch(await squeezed(page.locator(".verdict")), /In the old run/);
    const shown = async (status) => {
      await page.getByLabel("Show").selectOption(status);
      return (await page.locator("h2 .name").allTextContents()).sort();
    };
    assert.deepEqual(await shown("added"), ["fused"]);
    assert.deepEqual(await shown("removed"), ["small<0> 1x256", "small<1> 2x256"]);
    assert.deepEqual(await shown("changed"), ["gelu<float> 1000x256"]);
    await changeView(page, () => page.locator("h2 .name").click());
    assert.equal(
      await squeezed(page.locator(".waterfall").first()),
      "Old 1.60 GB Number of launches +800 MB New 2.40 GB",
    );
  });
});
