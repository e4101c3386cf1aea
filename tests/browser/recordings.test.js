// Opens the report on each real recording, and uses every control of every view.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import {
  assertTidy,
  cardOf,
  changeView,
  launchBrowser,
  phone,
  readJson,
  recordings,
  reportOn,
  visit,
  withPage,
} from "./harness.js";

const browser = await launchBrowser();
after(() => browser.close());

async function useEveryControl(page) {
  for (const summary of await page.locator("main summary").all()) await summary.click();
  for (const box of await page.getByRole("checkbox").all()) {
    await box.check();
    await assertTidy(page);
    await box.uncheck();
  }
  for (const choice of await page.locator(".controls select").all()) {
    for (let index = await choice.locator("option").count(); index-- > 0;) {
      await choice.selectOption({ index });
      await assertTidy(page);
    }
  }
  for (const heading of await page.locator("thead th:visible", { has: page.locator("button") }).all()) {
    await heading.locator("button").press("Enter");
    assert.match(await heading.getAttribute("aria-sort"), /scending$/);
  }
  for (const button of await page.locator("button.more").all()) {
    if (await button.isVisible()) await button.click();
  }
  await assertTidy(page);
}

for (const name of recordings()) {
  const file = reportOn(name, "html");
  const report = readJson(reportOn(name, "json"));
  const entries = [...report.kernels, ...report.transfers];
  const otherViews = ["#/run", "#/terms", ...(report.processes.length > 1 ? ["#/job"] : [])];

  test(`${name}: the first screen has the verdict, the top finding and the run's bytes`, () =>
    withPage(browser, file, async (page) => {
      assert.equal(await page.locator("h1").textContent(), report.verdict[0].replaceAll("`", ""));
      assert.equal(await page.locator(".finding").count(), Math.min(3, report.findings.length));
      for (const part of await page.locator(".finding:first-child, .clients").all()) {
        const box = await part.boundingBox();
        assert.ok(box.y + box.height <= page.viewportSize().height, "it is below the first screen");
      }
    }));

  test(`${name}: every control works`, () =>
    withPage(browser, file, async (page) => {
      await useEveryControl(page);
      await page.getByRole("button", { name: "Dark theme" }).click();
      if (report.timeline.length > 0) {
        await page.locator("svg.timeline").hover();
        assert.match(await page.locator(".readout").innerText(), /read .*B\/s/);
      }
      if ((await page.locator(".dot").count()) > 0) {
        await changeView(page, () => page.locator(".dot").last().click());
        await changeView(page, () => page.goBack());
      }
      await page.getByRole("searchbox").fill(report.kernels[0].name);
      await changeView(page, () => cardOf(page, "Kernels").locator('a[href="#/kernel/0"]').first().click());
      assert.equal(await page.locator("h1").textContent(), report.kernels[0].short_name);
      await useEveryControl(page);
      for (const view of otherViews) {
        await changeView(page, () => page.locator(`.masthead a[href^="${view}"]`).click());
        await useEveryControl(page);
      }
    }));

  test(`${name}: every view fits a phone, and every ledger line is there and explained`, () =>
    withPage(
      browser,
      file,
      async (page) => {
        await assertTidy(page);
        for (const [index, entry] of entries.entries()) {
          await visit(page, `#/kernel/${index}`);
          await assertTidy(page);
          const ledgers = [entry.ledger, entry.cold_to_live].flatMap((ledger) => [ledger.read, ledger.write]);
          const lines = ledgers.flatMap((ledger) => ledger.filter((line, i) => i === 0 || Math.abs(line.bytes) >= 0.5));
          assert.equal(
            await page.locator(".waterfall tbody tr:not(.subtotal):has(.term):has(.basis)").count(),
            lines.length,
            entry.name,
          );
          assert.equal(
            await page.locator(".finding h3 .term").count(),
            entry.findings.length,
            "a finding has no glossary entry",
          );
        }
        for (const view of otherViews) {
          await visit(page, view);
          await assertTidy(page);
        }
      },
      { viewport: phone },
    ));
}
