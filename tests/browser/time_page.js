// node time_page.js PAGE: prints the seconds until the overview is painted, and those of a search and a kernel's view.
// For a page with a program's views, the slowest of those follows.
import { cardOf, changeView, launchBrowser, visit, withPage } from "./harness.js";

const painted = (page) => page.evaluate(() => new Promise(requestAnimationFrame).then(() => performance.now() / 1000));

async function timed(page, action) {
  const start = await painted(page);
  await action();
  return (await painted(page)) - start;
}

const browser = await launchBrowser();
await withPage(browser, process.argv[2], async (page) => {
  const opening = await painted(page);
  const table = cardOf(page, "Kernels");
  const links = await table.locator("tbody a").elementHandles();
  const name = await links.at(-1).textContent();
  const search = await timed(page, async () => {
    await page.locator("input[type=search]").fill(name);
    await page.waitForFunction((first) => !first.isConnected, links[0]);
  });
  const view = await timed(page, () => changeView(page, () => table.locator("tbody a").first().click()));
  const ofProgram = [];
  if ((await page.getByRole("link", { name: "Flame graph" }).count()) > 0) {
    for (const hash of ["#/flame", "#/flame?layers=on", "#/source", "#/tensors"])
      ofProgram.push(await timed(page, () => visit(page, hash)));
  }
  console.log(opening, search, view, ...ofProgram.sort((a, b) => b - a).slice(0, 1));
});
await browser.close();
