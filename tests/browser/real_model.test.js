// The page of a real recording: 60 steps of GPT-2's training, with 12 layers and batches of 8 x 1,024 tokens.
import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { after, test } from "node:test";
import {
  assertTidy,
  bytesIn,
  changeView,
  launchBrowser,
  phone,
  readJson,
  reportOn,
  squeezed,
  visit,
  withPage,
} from "./harness.js";
import { assertProgramAddsUp, assertViewShows, threeFigures } from "./program_figures.js";

const browser = await launchBrowser();
after(() => browser.close());

const [file, report] = [reportOn("gpt2", "html"), readJson(reportOn("gpt2", "json"))];

test("it is under 5 MB", () => assert.ok(statSync(file).size < 5e6));

test("its lines, tensors and flame graph have the JSON's bytes, and add up to the run", () =>
  withPage(browser, file, async (page) => {
    const shows = (hash, expected) => assertViewShows(page, report, hash, ".kernel-heading", expected);
    await assertProgramAddsUp(page, report);
    for (let index = 0; index < report.tensors.length; index += 97)
      await shows(`#/tensor/${index}`, threeFigures(report.tensors[index]));
    const phases = report.scopes.filter((row) => row.kind === "line" && row.name === "activations.py:66");
    const both = threeFigures(phases[0]).map((bytes, i) => bytes + threeFigures(phases[1])[i]);
    await shows(`#/scope/line?${new URLSearchParams({ file: phases[0].file, line: 66 })}`, both);
  }));

test("the logits' wider copy is written once a step", () =>
  withPage(browser, file, async (page) => {
    await visit(page, "#/tensors");
    const name = "aten::to in GPT2LMHeadModel at loss_utils.py:59";
    await changeView(page, () => page.getByRole("link", { name, exact: true }).click());
    const [, written] = await bytesIn(page.locator(".kernel-heading"));
    assert.ok(Math.abs(written / (60 * 8 * 1024 * 50257 * 4) - 1) < 0.01, `${written}`);
  }));

test("the verdict's places lead to the line and to all layers of the module", () =>
  withPage(browser, file, async (page) => {
    for (const name of ["activations.py:66", "transformer.h.*.mlp.act"]) {
      await changeView(page, () => page.locator(".verdict").getByRole("link", { name }).click());
      assert.equal(await squeezed(page.locator("main h1")), name);
      await changeView(page, () => page.goBack());
    }
    await page
      .getByText(/^The dataflow of its/)
      .first()
      .click();
    assert.equal(
      await squeezed(page.locator(".names").first()).then((text) => text.match(/mlp\.act/g).length),
      1,
      "twelve layers are one place",
    );
  }));

test("the optimizer's dataflow has an arc for each pair of its calls, not for each tensor", () =>
  withPage(browser, file, async (page) => {
    const change = page.locator("article", { hasText: "fused=True" });
    await change.getByText("The dataflow of its 8 launches").click();
    // AdamW hands on the weights, the first moment, the second one twice, and the denominator three times.
    assert.equal(await change.locator(".dataflow path").count(), 7);
    assert.match(await squeezed(change.locator(".names").nth(1)), /wte\.weight .* and \d+ more$/);
    await assertTidy(page);
  }));

for (const options of [{}, { viewport: phone, colorScheme: "dark" }]) {
  test(`every view is tidy: ${JSON.stringify(options)}`, () =>
    withPage(
      browser,
      file,
      async (page) => {
        const kernels = [...report.kernels.keys()]
          .filter((index) => index % 10 === 0)
          .map((index) => `kernel/${index}`);
        for (const view of [
          "?change-0=open",
          "flame",
          "flame?layers=on",
          "source",
          "tensors",
          "tensor/0",
          ...kernels,
        ]) {
          await visit(page, `#/${view}`);
          await assertTidy(page);
        }
      },
      options,
    ));
}
