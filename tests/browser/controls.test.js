// What each control does, on synthetic pages whose figures follow from synthetic_pages.cpp.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { assertTidy, cardOf, changeView, launchBrowser, squeezed, syntheticFile, visit, withPage } from "./harness.js";

const browser = await launchBrowser();
after(() => browser.close());

const onPage = (title, name, use, options) =>
  test(title, () => withPage(browser, syntheticFile(`${name}.html`), use, options));
const kernelNames = (page) => cardOf(page, "Kernels").locator("tbody a").allTextContents();

onPage("the table sorts, searches, filters and pages", "many", async (page) => {
  const table = cardOf(page, "Kernels");
  assert.equal((await kernelNames(page)).length, 15);
  await table.getByRole("button", { name: "Show more (55 left)" }).click();
  assert.equal((await kernelNames(page)).length, 70);

  await table.getByRole("button", { name: "Read" }).click();
  assert.deepEqual((await kernelNames(page)).slice(0, 2), ["step<0>", "step<3>"]);
  await table.getByRole("button", { name: "Read" }).press("Enter");
  assert.equal((await kernelNames(page)).at(-1), "step<0>");

  await page.keyboard.press("/");
  await page.keyboard.type("NS:: <69");
  assert.deepEqual(await kernelNames(page), ["step<69>"]);
  await page.keyboard.type("x");
  assert.ok(await table.getByText("Nothing matches.").isVisible());
  await page.getByRole("searchbox").fill("");
  await page.getByLabel("Only with something to try").check();
  assert.equal(await table.getByRole("status").innerText(), "24 of 70 shapes");
});

onPage("grouping shares a kernel's bytes among its NVTX ranges", "many", async (page) => {
  const rows = cardOf(page, "Kernels").locator("tbody tr");
  await page.getByRole("searchbox").fill("<1>");
  await page.getByLabel("Group by").selectOption("range");
  // 10 launches read 345 MB in all, and 6 of them are in "backward".
  assert.match(await squeezed(rows.nth(0)), /backward/);
  assert.match(await squeezed(rows.nth(1)), /step<1> 6 60.0 µs 207 MB/);
  assert.equal(await rows.nth(1).locator(".basis.estimated").count(), 3);
  await page.getByRole("button", { name: /backward/ }).press("Enter");
  assert.equal(await rows.count(), 3);
  await page.keyboard.press("Enter");
  assert.equal(await rows.count(), 4);
});

onPage("a kernel has its own link, and going back keeps the search", "many", async (page) => {
  await page.getByRole("searchbox").fill("<63>");
  await changeView(page, () => cardOf(page, "Kernels").getByRole("link").press("Enter"));
  assert.match(page.url(), /#\/kernel\/63$/);
  assert.equal(
    await squeezed(cardOf(page, "Where the reads came from").locator("table").first()),
    "Requested by threads 7.00 MB Uncoalesced access +7.00 MB Read from DRAM, cold 14.0 MB",
  );
  assert.match(await squeezed(cardOf(page, "Cold, warm and live")), /Warm Not known: the study budget ran out/);
  await page.getByText("Full name").click();
  assert.equal(await page.locator("main pre").innerText(), "void ns::step<63>(float*)");
  await changeView(page, () => page.getByRole("link", { name: "Next" }).click());
  assert.equal(await page.locator("h1").innerText(), "step<64>");
  await changeView(page, () => page.getByRole("link", { name: "All kernels" }).click());
  assert.deepEqual(await kernelNames(page), ["step<63>"]);
});

onPage(
  "a link opens its kernel directly",
  "many",
  async (page) => assert.equal(await page.locator("h1").innerText(), "step<40>"),
  { hash: "#/kernel/40" },
);

onPage("findings unfold and fold", "many", async (page) => {
  await page.getByRole("button", { name: "Show more findings (21 left)" }).click();
  assert.equal(await page.locator(".finding").count(), 15);
  await page.getByRole("button", { name: "Show fewer" }).click();
  assert.equal(await page.locator(".finding").count(), 3);
});

onPage("terms explain themselves to the keyboard and the pointer", "many", async (page) => {
  await page.locator(".finding h3 .term").first().focus();
  assert.match(await page.getByRole("tooltip").innerText(), /32-byte sector/);
  await page.keyboard.press("Escape");
  assert.ok(await page.getByRole("tooltip").isHidden());
  await page.locator(".stat .basis").first().hover();
  assert.match(await page.getByRole("tooltip").innerText(), /^Derived/);
});

onPage("the timeline reads out its rates", "many", async (page) => {
  const chart = cardOf(page, "Traffic over the run");
  await chart.locator("svg").press("Home");
  assert.equal(await squeezed(chart.getByRole("status")), "0 ns: read 2.00 GB/s, written 500 MB/s");
  await page.keyboard.press("End");
  assert.match(await squeezed(chart.getByRole("status")), /read 4.00 GB\/s, written 0 B\/s/);
});

onPage(
  "the theme follows the system until it is chosen",
  "many",
  async (page) => {
    const ground = () => page.evaluate(() => parseInt(getComputedStyle(document.body).backgroundColor.slice(4)));
    assert.ok((await ground()) < 64);
    await page.getByRole("button", { name: "Light theme" }).click();
    assert.ok((await ground()) > 192);
    await page.reload();
    await page.getByRole("button", { name: "Dark theme" }).waitFor();
  },
  { colorScheme: "dark" },
);

onPage(
  "the job view names missing ranks, outliers and places",
  "job",
  async (page) => {
    assert.match(
      await squeezed(page.locator("main")),
      /Processes 6 2 missing Hosts 2 GPUs 3 .*No profile from ranks 6–7/,
    );
    assert.match(
      await squeezed(cardOf(page, "Spread across ranks").locator("tbody tr").first()),
      /100 µs 100 µs to 300 µs .* rank 2$/,
    );
    assert.match(
      await squeezed(page.locator(".host").last()),
      /^node1 Synthetic GPU GPU-2 · shared by 2 rank 4 rank 5, cut short$/,
    );
    await changeView(page, () => page.getByRole("link", { name: "rank 4" }).click());
    assert.match(await squeezed(cardOf(page, "Run")), /Host node1/);
    await changeView(page, () => page.getByLabel("Process").selectOption("1"));
    assert.match(await squeezed(cardOf(page, "Run")), /Host node0/);
    await visit(page, "#/kernel/0");
    assert.match(await squeezed(cardOf(page, "By rank").locator("tbody tr").first()), /^rank 2 outlier/);
  },
  { hash: "#/job" },
);

onPage("the diff shows changes by cause and hides noise", "diff", async (page) => {
  assert.match(await page.locator("h1").innerText(), /24 entries changed, 1 added, 0 removed, 46 within noise/);
  assert.equal(
    await squeezed(page.locator(".waterfall").first()),
    "Old 140 MB Uncoalesced access −70.0 MB New 70.0 MB",
  );
  await page.getByRole("button", { name: "Show more (5 left)" }).click();
  assert.equal(await page.locator("h2 .name", { hasText: "</script>" }).count(), 1);
  await page.getByRole("searchbox").fill("<1>");
  assert.equal(await page.locator("h2 .name").count(), 0);
  await page.getByLabel("Show").selectOption("unchanged");
  assert.deepEqual(await page.locator("h2 .name").allTextContents(), ["step<1>"]);
  await assertTidy(page);
});

onPage("hostile text stays text in every view", "hostile", async (page) => {
  await page.getByLabel("Group by").selectOption("range");
  await page.locator(".dot").hover();
  for (const next of ["#/kernel/0", "#/run", null]) {
    assert.ok(
      (await page.locator("main").textContent()).includes('=cmd|</script><!--<img src=x onerror="window.hacked=1">'),
    );
    assert.deepEqual(await page.evaluate(() => [document.images.length, "hacked" in window]), [0, false]);
    if (next) await visit(page, next);
  }
});

onPage("a kernel without figures shows no zeros", "unmeasured", async (page) => {
  await assertTidy(page);
  await visit(page, "#/kernel/0");
  await assertTidy(page);
  assert.doesNotMatch(await squeezed(page.locator("main")), /\b0 B/);
});

onPage("a total without reads and writes is shown, and they are not", "total", async (page) => {
  assert.match(await squeezed(cardOf(page, "DRAM bytes of the run")), /Read – Written – Total 70.0 MB/);
  assert.match(await squeezed(cardOf(page, "Kernels").locator("tbody")), /^sum 10 – – – 70.0 MB/);
  await visit(page, "#/kernel/0");
  assert.match(await squeezed(page.locator("main")), /Total 70.0 MB.*Cold 7.00 MB in all: only reads and writes/);
  assert.doesNotMatch(await squeezed(page.locator("main")), /\b0 B/);
});

onPage("a run without kernels says so", "empty", async (page) => {
  assert.ok(await page.getByText("No kernel was recorded.").isVisible());
  await visit(page, "#/run");
  await assertTidy(page);
});

onPage(
  "without scripts, the page is the text report",
  "many",
  async (page) => assert.match(await page.locator("body").innerText(), /== step<0>[^]*read ledger/),
  { javaScriptEnabled: false },
);

test("each model of GPU has its own roofline and peaks", () =>
  withPage(browser, syntheticFile("unlike.html"), async (page) => {
    assert.match(await cardOf(page, "Roofline of Synthetic GPU").textContent(), /DRAM 3(\.0+)?\sTB\/s/);
    assert.match(await cardOf(page, "Roofline of Slow GPU").textContent(), /DRAM 1(\.0+)?\sTB\/s/);
    assert.equal(await page.locator(".dot").count(), 2);
    assert.match(await cardOf(page, "Kernels").innerText(), /on Slow GPU/);
    await visit(page, "#/run");
    assert.match(await cardOf(page, "Limits").innerText(), /bandwidth \(Slow GPU\)\s+1(\.0+)?\sTB\/s/);
  }));

test("a ledger that closes by construction gives its gap", () =>
  withPage(browser, syntheticFile("unlike.html"), async (page) => {
    await visit(page, "#/kernel/0");
    assert.match(await cardOf(page, "Where the reads came from").innerText(), /a gap of \+1\.00\sMB/);
    await visit(page, "#/kernel/1");
    assert.doesNotMatch(await cardOf(page, "Where the reads came from").innerText(), /gap/);
  }));
