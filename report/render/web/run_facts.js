// The command, the versions and the devices of one process.
import { card, factList, h, sideBySide } from "./dom.js";
import { formatCount, formatDuration, formatFlopRate, formatNumber, formatRate } from "./format.js";
import { processName } from "./links.js";
import { figure, term } from "./terms.js";

/**
 * @param {number | undefined} value
 * @param {number} divisor
 * @param {string} [unit]
 */
function inUnits(value, divisor, unit = "") {
  return value !== undefined && `${formatNumber(value / divisor)} ${unit}`;
}

/** @param {Device} device */
function deviceCard(device) {
  const mebibyte = 2 ** 20;
  return card(
    `Device ${device.ordinal}: ${device.name ?? "unknown GPU"}`,
    null,
    factList([
      ["Chip", device.chip],
      ["Compute capability", device.compute_major !== undefined && `${device.compute_major}.${device.compute_minor}`],
      [term("SM", "Multiprocessors (SMs)"), inUnits(device.sm_count, 1)],
      ["SM clock", inUnits(device.sm_clock_khz, 1000, "MHz")],
      ["Memory", inUnits(device.memory_bytes, mebibyte, "MiB")],
      ["Memory clock", inUnits(device.memory_clock_khz, 1000, "MHz")],
      ["Memory bus", inUnits(device.memory_bus_bits, 1, "bits")],
      [term("L2", "L2 cache"), inUnits(device.l2_bytes, mebibyte, "MiB")],
      ["L2 partitions", inUnits(device.l2_partitions, 1)],
      [term("l2-persistence", "Largest persisting L2"), inUnits(device.max_persisting_bytes, mebibyte, "MiB")],
      ["Largest access window", inUnits(device.max_window_bytes, mebibyte, "MiB")],
      [term("ecc"), device.ecc !== undefined && (device.ecc ? "on" : "off")],
      ["Display", device.display !== undefined && (device.display ? "attached" : "none")],
      ["PCI address", device.pci_address && h("code", {}, device.pci_address)],
      ["UUID", device.uuid && h("code", {}, device.uuid)],
      ["GPUs visible", device.visible_uuids.length > 0 && formatCount(device.visible_uuids.length)],
      ["Other processes", device.other_processes.join(", ")],
    ]),
  );
}

/**
 * @param {Run} run
 * @param {Process} process
 */
function processCard(run, process) {
  const started =
    process.start_unix_ns && new Date(process.start_unix_ns / 1e6).toISOString().replace(/T(.*)\..*/, " $1 UTC");
  return card(
    "Run",
    null,
    factList([
      ["Command", process.command && h("code", {}, process.command)],
      ["dramlens options", process.settings && h("code", {}, process.settings)],
      [term("mode"), process.source ? `imported from ${process.source}` : process.mode],
      ["Host", process.host],
      ["Process", process.pid > 0 && String(process.pid)],
      [
        term("rank"),
        process.rank !== undefined && `${process.rank}${process.world_size ? ` of ${process.world_size}` : ""}`,
      ],
      ["Job", process.job],
      ["Started", started || null],
      ["Lasted", process.duration_ns !== undefined && formatDuration(process.duration_ns)],
      ["Recording", process.complete ? "complete" : "cut short"],
      ["Driver", process.driver_version],
      ["CUDA", process.cuda_version],
      [term("CUPTI"), process.cupti_version],
      ["Recorded by", process.tool_version && `dramlens ${process.tool_version}`],
      ["Explained by", `dramlens ${run.tool_version}`],
    ]),
  );
}

/**
 * @param {Run} run
 * @param {number} index
 */
export function runFactsView(run, index) {
  const process = run.processes[index];
  const choose = () => (location.hash = `#/run/${chooser.value}`);
  const options = run.processes.map((each, i) =>
    h("option", { value: i, selected: i === index }, `${processName(each)} on ${each.host}`),
  );
  const chooser = h("select", { id: "process", "aria-label": "Process", onchange: choose }, options);
  /** @param {GpuModel} gpu */
  const on = (gpu) => (run.gpu_models.length > 1 ? ` (${gpu.label})` : "");
  /** @type {[Child, Child][]} */
  const peaks = run.gpu_models.flatMap((gpu) => [
    [`Peak DRAM bandwidth${on(gpu)}`, figure(gpu, "peak_bytes_per_second", formatRate)],
    [`Peak FP32, without tensor cores${on(gpu)}`, figure(gpu, "peak_flops_per_second", formatFlopRate)],
  ]);
  const limits = factList([
    ...peaks,
    [term("background-traffic"), figure(run, "background_bytes_per_second", formatRate)],
  ]);
  return [
    h("div", { class: "kernel-heading" }, h("h1", {}, "Run and device"), run.processes.length > 1 && chooser),
    process &&
      sideBySide(
        h("div", { class: "stack" }, processCard(run, process), card("Limits", null, limits)),
        process.devices.map(deviceCard),
      ),
  ];
}
