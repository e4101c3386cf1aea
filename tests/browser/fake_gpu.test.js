// From a program's launch to its page. The GPUs are the fake ones and the hosts are names for this machine, so every
// figure is synthetic.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import path from "node:path";
import { after, test } from "node:test";
import { promisify } from "node:util";
import {
  assertBytes,
  assertTidy,
  build,
  bytesIn,
  cardOf,
  changeView,
  launchBrowser,
  run,
  scratch,
  source,
  squeezed,
  withPage,
  written,
} from "./harness.js";
import { assertProgramAddsUp, assertViewShows, threeFigures } from "./program_figures.js";

const browser = await launchBrowser();
after(() => browser.close());

const skip = !existsSync(path.join(build, "tests/fakes/driver_functions.inc")) && "built without CUDA 13";

/** Each call has GPUs of its own. */
function profileOnFakeGpu(words, variables) {
  const env = {
    PATH: process.env.PATH,
    LD_LIBRARY_PATH: path.join(build, "tests/fakes"),
    DRAMLENS_SANITIZER_DIR: path.join(build, "tests/fakes"),
    FAKE_GPU_FOLDER: mkdtempSync(path.join(scratch, "gpus-")),
    ...variables,
  };
  return promisify(execFile)(path.join(build, "bin/dramlens"), ["run", ...words.map(String)], { env });
}

/** Also removes the lock files of its GPUs, which will not be seen again. */
function finishedReport(folder) {
  const report = JSON.parse(run("bin/dramlens", "report", folder, "--format", "json"));
  for (const { device_uuid: uuid } of report.processes) rmSync(`/tmp/dramlens-${uuid}.lock`, { force: true });
  return report;
}

async function profilePython(script, ...words) {
  const programs = path.join(source, "tests/inject/programs/python");
  const folder = path.join(scratch, [script, ...words].join("-"));
  const variables = {
    PYTHONPATH: path.join(programs, "site-packages"),
    PYTHONDONTWRITEBYTECODE: "1",
    TESTS_BUILD: build,
  };
  await profileOnFakeGpu(["-o", folder, "--", "/usr/bin/python3", path.join(programs, script), ...words], variables);
  return { folder, report: finishedReport(folder) };
}

const output = path.join(scratch, "job");
const [ranks, slowRank, launches, arrayBytes] = [4, 3, 5, 256 * 1024];

/** As `srun dramlens run -- cases straggler` would start it, with two ranks on each host. */
function startRank(rank) {
  const program = [path.join(build, "tests/inject/cases"), "straggler", launches, rank === slowRank ? 50 : 0];
  return profileOnFakeGpu(["--mode", "live", "-o", output, "--", ...program], {
    LD_PRELOAD: path.join(build, "tests/browser/libother_host.so"),
    FAKE_HOST: `synthetic${Math.floor(rank / 2)}`,
    SLURM_JOB_ID: "77",
    SLURM_STEP_ID: "0",
    SLURM_PROCID: String(rank),
    SLURM_STEP_NUM_TASKS: String(ranks),
  });
}

test("the page of a job on two hosts finds its slow rank, and where that ran", { skip }, async () => {
  const ended = await Promise.all(Array.from({ length: ranks }, (_, rank) => startRank(rank)));
  assert.ok(finishedReport(output).complete);
  for (const { stdout } of ended) assert.equal(stdout, `data: ${launches}\nseen: 0\n`);

  await withPage(browser, path.join(output, "report.html"), async (page) => {
    const bump = cardOf(page, "Kernels").locator("tbody tr", { hasText: "bump" });
    assertBytes((await bytesIn(bump)).slice(0, 1), [ranks * launches * arrayBytes], "bump's reads");
    await changeView(page, () => page.getByRole("link", { name: "Job" }).click());
    assert.match(await squeezed(page.locator(".stats")), /^Processes 4 Hosts 2 GPUs 4 Outliers 1$/);
    const rows = cardOf(page, "Spread across ranks").locator("tbody tr");
    assert.match(await squeezed(rows.filter({ hasText: "bump" })), / none$/);
    assert.match(await squeezed(page.locator(".host", { hasText: "synthetic1" })), /rank 3, outlier/);
    await changeView(page, () => rows.filter({ hasText: "await_flag" }).getByRole("link", { name: "rank 3" }).click());
    assert.match(await squeezed(cardOf(page, "Run")), /Host synthetic1 .*Rank 3 of 4/);
  });
});

test("a Python program's page has the lines and tensors of its JSON", { skip }, async () => {
  const { folder, report } = await profilePython("lines.py", 20);
  const lines = report.scopes.filter((row) => row.kind === "line" && row.line && row.dram_read > 0);
  assert.ok(lines.length >= 5 && report.tensors.length >= 3);

  await withPage(browser, path.join(folder, "report.html"), async (page) => {
    const shows = (hash, expected) => assertViewShows(page, report, hash, ".kernel-heading", expected);
    await assertProgramAddsUp(page, report);
    for (const row of lines) {
      await shows(`#/scope/line?${new URLSearchParams({ file: row.file, line: row.line })}`, threeFigures(row));
      assert.equal(await page.locator(".chosen code").textContent(), report.sources[row.file][row.line]);
    }
    for (const [index, row] of report.tensors.entries()) await shows(`#/tensor/${index}`, threeFigures(row));
  });
});

test("a chain of two kernels is drawn with its temporary, and leads to its lines", { skip }, async () => {
  const { folder } = await profilePython("wasteful.py", "fuse");
  await withPage(browser, path.join(folder, "report.html"), async (page) => {
    const change = cardOf(page, "Worth changing");
    const inArrays = async (selector) =>
      (await bytesIn(change.locator(selector))).map((bytes) => Math.round(bytes / arrayBytes));
    await change.getByText("The dataflow of its 2 launches").click();
    assert.deepEqual(await inArrays(".stake"), [2], "the temporary is written and read");
    assert.deepEqual(await inArrays(".dataflow"), [3, 3], "each sum reads two arrays and writes one");
    assert.equal(await change.locator(".dataflow path.more").count(), 1);
    await assertTidy(page);
    await changeView(page, () => change.locator(".dataflow a").first().click());
    assert.match(await squeezed(page.locator(".chosen")), /temporary/);
  });
});

const lacksSanitizer = !existsSync(path.join(build, "tests/fakes/libsanitizer-public.so")) && "built without it";

test("an instrumented kernel's page has its source with bytes beside each line", { skip: lacksSanitizer }, async () => {
  const folder = path.join(scratch, "patterns");
  const program = path.join(build, "tests/inject/cases");
  await profileOnFakeGpu(["--mode", "instrument", "-o", folder, "--", program, "patterns", 4], {});
  await withPage(browser, path.join(folder, "report.html"), async (page) => {
    await changeView(page, () => cardOf(page, "Kernels").getByRole("link", { name: "patterns" }).first().click());
    await assertTidy(page);
    const strided = cardOf(page, "By line of the kernel").locator("tbody tr", { hasText: "columns[32 * i]" });
    // 16,384 threads each take a sector for 4 bytes.
    assert.match(await squeezed(strided), /524 kB 65,536 B .*a stride of 128 B/);
    const columns = cardOf(page, "Footprint").locator("tbody tr", { hasText: "argument 1" });
    assertBytes(await bytesIn(columns), [32 * 16384, 0], "the footprint of the columns");
  });
});

test("a diff opens with the step, and with the opportunity that has gone", { skip }, async () => {
  const before = await profilePython("wasteful.py", "fuse", "plain");
  const after = await profilePython("wasteful.py", "fuse", "fixed");
  await withPage(browser, written("fused.html", "diff", before.folder, after.folder), async (page) => {
    const step = cardOf(page, "A step");
    const gone = await bytesIn(step.locator("p", { hasText: "Gone: Fuse" }));
    assert.equal(Math.round(gone[0] / arrayBytes), 2, "the temporary was written and read");
    await assertTidy(page);
  });
});
