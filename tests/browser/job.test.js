// A job on two hosts with one slow rank, from its launch to its page. The GPUs are the fake ones and the hosts are names
// for this machine, so every figure is synthetic.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, rmSync } from "node:fs";
import path from "node:path";
import { after, test } from "node:test";
import { promisify } from "node:util";
import {
  assertBytes,
  build,
  bytesIn,
  cardOf,
  changeView,
  launchBrowser,
  readJson,
  scratch,
  squeezed,
  withPage,
  written,
} from "./harness.js";

const browser = await launchBrowser();
after(() => browser.close());

const output = path.join(scratch, "job");
const [ranks, slowRank, launches, arrayBytes] = [4, 3, 5, 256 * 1024];

/** As `srun dramlens run -- cases straggler` would start it, with two ranks on each host and a GPU for each. */
function startRank(rank) {
  const gpus = path.join(scratch, `gpus-${rank}`);
  mkdirSync(gpus);
  const env = {
    PATH: process.env.PATH,
    LD_LIBRARY_PATH: path.join(build, "tests/fakes"),
    LD_PRELOAD: path.join(build, "tests/browser/libother_host.so"),
    FAKE_HOST: `synthetic${Math.floor(rank / 2)}`,
    FAKE_GPU_FOLDER: gpus,
    SLURM_JOB_ID: "77",
    SLURM_STEP_ID: "0",
    SLURM_PROCID: String(rank),
    SLURM_STEP_NUM_TASKS: String(ranks),
  };
  const program = [path.join(build, "tests/inject/cases"), "straggler", launches, rank === slowRank ? 50 : 0];
  const words = ["run", "--mode", "live", "-o", output, "--", ...program.map(String)];
  return promisify(execFile)(path.join(build, "bin/dramlens"), words, { env });
}

const skip = !existsSync(path.join(build, "tests/fakes/driver_functions.inc")) && "built without CUDA 13";

test("the page of a job finds its slow rank, and the host of that", { skip }, async () => {
  const ended = await Promise.all(Array.from({ length: ranks }, (_, rank) => startRank(rank)));
  const { processes } = readJson(written("job-run.json", "report", output));
  for (const { device_uuid: uuid } of processes) rmSync(`/tmp/dramlens-${uuid}.lock`, { force: true });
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
