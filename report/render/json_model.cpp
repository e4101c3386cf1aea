#include "report/render/json_model.h"

#include <cmath>

#include "report/program/program_json.h"
#include "report/render/lines_json.h"

namespace dramlens::report {
namespace {

template <typename Number>
void put_known(Json& object, const char* field, const std::optional<Number>& value) {
  if (value && std::isfinite(static_cast<double>(*value))) object[field] = json_number(static_cast<double>(*value));
}

// For facts where the profile uses zero or nothing to mean unknown.
template <typename Fact>
void put_fact(Json& object, const char* field, const Fact& fact) {
  if (fact != Fact{}) object[field] = fact;
}

Json spread_json(const Spread& spread) {
  Json json;
  json["samples"] = spread.samples;
  json["low"] = json_number(spread.low);
  json["high"] = json_number(spread.high);
  return json;
}

Json traffic_json(const Traffic& traffic) {
  Json json = object_with_room(12);
  put_figure(json, "dram_read", traffic.dram_read);
  put_figure(json, "dram_write", traffic.dram_write);
  put_figure(json, "dram_total", traffic.dram_total());
  if (traffic.read_spread.samples != 0) json["read_spread"] = spread_json(traffic.read_spread);
  if (traffic.write_spread.samples != 0) json["write_spread"] = spread_json(traffic.write_spread);
  json["caveat"] = traffic.caveat;
  return json;
}

Json line_json(const LedgerLine& line) {
  Json json;
  json["cause"] = to_string(line.cause);
  json["bytes"] = json_number(line.bytes);
  json["basis"] = to_string(line.basis);
  return json;
}

Json ledger_json(const Ledger& ledger) {
  Json json;
  json["read"] = array_of(ledger.read, line_json);
  json["write"] = array_of(ledger.write, line_json);
  json["partial"] = ledger.partial;
  if (const auto& counts = ledger.miss_counts) {
    json["miss_counts"] = Json::object({{"by_lookups", json_number(counts->by_lookups)},
                                        {"by_fills", json_number(counts->by_fills)},
                                        {"gap", json_number(counts->gap())},
                                        {"used", counts->uses_fills ? "fills" : "lookups"}});
  }
  return json;
}

Json client_json(const ClientTraffic& client) {
  Json json;
  json["client"] = client.client;
  put_known(json, "dram_read", client.dram_read);
  put_known(json, "dram_write", client.dram_write);
  json["basis"] = to_string(client.basis);
  json["note"] = client.note;
  return json;
}

Json buffer_json(const BufferTraffic& buffer) {
  Json json;
  put_known(json, "argument", buffer.argument);
  put_fact(json, "pointer", buffer.pointer);
  json["name"] = buffer.name;
  put_known(json, "l2_read", buffer.l2_read);
  put_known(json, "l2_write", buffer.l2_write);
  put_known(json, "dram_read", buffer.dram_read);
  json["basis"] = to_string(buffer.basis);
  json["note"] = buffer.note;
  return json;
}

Json nvtx_json(const NvtxShare& share) {
  Json json;
  json["path"] = share.path;
  json["launches"] = share.launches;
  json["total_ns"] = share.total_ns;
  return json;
}

Json rank_json(const RankShare& share) {
  Json json;
  json["process"] = share.process;
  put_known(json, "rank", share.rank);
  json["launches"] = share.launches;
  json["total_ns"] = share.total_ns;
  put_known(json, "dram_read", share.dram_read);
  put_known(json, "dram_write", share.dram_write);
  json["has_ledger"] = share.has_ledger;
  json["outlier"] = share.outlier;
  return json;
}

Json counter_json(const RawCounter& counter) {
  Json json;
  json["name"] = counter.name;
  json["role"] = counter.role;
  put_known(json, "value", std::optional(counter.value));
  json["spread"] = spread_json(counter.spread);
  return json;
}

Json flow_json(const Flow& flow) {
  Json json;
  put_figure(json, "sm_read", flow.sm_read);
  put_figure(json, "sm_write", flow.sm_write);
  put_figure(json, "l2_read", flow.l2_read);
  put_figure(json, "l2_write", flow.l2_write);
  return json;
}

Json throughput_json(const Throughput& throughput) {
  Json json;
  put_figure(json, "bytes_per_second", throughput.bytes_per_second);
  put_figure(json, "peak_fraction", throughput.peak_fraction);
  put_figure(json, "flops", throughput.flops);
  put_figure(json, "tensor_flops", throughput.tensor_flops);
  put_figure(json, "flops_per_second", throughput.flops_per_second);
  put_figure(json, "bytes_per_flop", throughput.bytes_per_flop);
  put_figure(json, "arithmetic_fraction", throughput.arithmetic_fraction);
  return json;
}

Json device_json(const Device& device) {
  Json json;
  json["ordinal"] = device.ordinal;
  put_fact(json, "name", device.name);
  put_fact(json, "chip", device.chip);
  put_fact(json, "uuid", device.uuid);
  put_fact(json, "pci_address", device.pci_address);
  if (device.compute_major != 0) {
    json["compute_major"] = device.compute_major;
    json["compute_minor"] = device.compute_minor;
  }
  put_fact(json, "sm_count", device.sm_count);
  put_fact(json, "sm_clock_khz", device.sm_clock_khz);
  put_fact(json, "memory_clock_khz", device.memory_clock_khz);
  put_fact(json, "memory_bus_bits", device.memory_bus_bits);
  put_fact(json, "memory_bytes", device.memory_bytes);
  put_fact(json, "l2_bytes", device.l2_bytes);
  put_fact(json, "l2_partitions", device.l2_partitions);
  put_fact(json, "max_persisting_bytes", device.max_persisting_bytes);
  put_fact(json, "max_window_bytes", device.max_window_bytes);
  // An imported file names its GPU but says nothing of these, and false would be a claim.
  if (!device.uuid.empty()) {
    json["ecc"] = device.ecc;
    json["display"] = device.display;
  }
  json["other_processes"] = device.other_processes;
  json["visible_uuids"] = device.visible_uuids;
  return json;
}

Json process_json(const ProcessReport& entry) {
  const Process& process = entry.process;
  Json json;
  put_known(json, "rank", process.rank);
  put_known(json, "world_size", process.world_size);
  json["profiled_ranks"] = process.profiled_ranks;
  json["host"] = process.host;
  json["pid"] = process.pid;
  if (!entry.devices.empty()) put_fact(json, "device_uuid", entry.devices.front().uuid);
  json["complete"] = process.complete;
  json["mode"] = process.mode;
  json["source"] = process.source;
  json["run_id"] = process.run_id;
  json["job"] = process.job;
  json["command"] = process.command;
  json["settings"] = process.settings;
  json["tool_version"] = process.tool_version;
  json["driver_version"] = process.driver_version;
  json["cuda_version"] = process.cuda_version;
  json["cupti_version"] = process.cupti_version;
  put_fact(json, "start_unix_ns", process.start_unix_ns);
  put_fact(json, "duration_ns", process.duration_ns);
  json["devices"] = array_of(entry.devices, device_json);
  return json;
}

Json gpu_model_json(const GpuModelReport& gpu) {
  Json json;
  json["label"] = gpu.label;
  put_fact(json, "name", gpu.model.name);
  put_fact(json, "l2_bytes", gpu.model.l2_bytes);
  put_figure(json, "peak_bytes_per_second", gpu.peak_bytes_per_second);
  put_figure(json, "peak_flops_per_second", gpu.peak_flops_per_second);
  return json;
}

Json notice_json(const Notice& notice) {
  Json json;
  json["id"] = notice.id;
  json["text"] = notice.text;
  return json;
}

Json point_json(const TimelinePoint& point) {
  Json json;
  json["start_ns"] = point.start_ns;
  json["duration_ns"] = point.duration_ns;
  json["dram_read"] = json_number(point.dram_read);
  json["dram_write"] = json_number(point.dram_write);
  put_known(json, "pcie_read", point.pcie_read);
  put_known(json, "pcie_write", point.pcie_write);
  return json;
}

}  // namespace

Json json_number(double value) {
  constexpr double largest_exact_integer = 9e15;
  if (std::abs(value) < largest_exact_integer && value == std::round(value)) return static_cast<int64_t>(value);
  return value;
}

Json object_with_room(size_t fields) {
  Json json = Json::object();
  json.get_ref<Json::object_t&>().reserve(fields);
  return json;
}

void put_figure(Json& object, const char* field, const Figure& figure) {
  const bool known = figure.value && std::isfinite(*figure.value);
  if (known) object[field] = json_number(*figure.value);
  object.emplace("basis", Json::object());
  object.emplace("missing", Json::object());
  if (!known) {
    object["missing"][field] = figure.missing.empty() ? "not measured" : figure.missing;
    return;
  }
  object["basis"][field] = to_string(figure.basis);
  if (figure.noise > 0) object["noise"][field] = json_number(figure.noise);
}

std::string json_text(const Json& value) {
  return value.dump(-1, ' ', true, Json::error_handler_t::replace);
}

Json finding_json(const Finding& finding) {
  Json json;
  json["id"] = finding.id;
  json["text"] = finding.next_step.empty() ? finding.text : finding.text + ' ' + finding.next_step;
  json["next_step"] = finding.next_step;
  json["actionable"] = finding.actionable;
  json["total_bytes"] = json_number(finding.total_bytes);
  put_known(json, "kernel", finding.kernel);
  return json;
}

Json kernel_json(const KernelReport& kernel, const std::string& short_name) {
  Json json = object_with_room(64);
  json["name"] = kernel.name;
  json["short_name"] = short_name;
  json["kind"] = to_string(kernel.kind);
  json["variant"] = kernel.variant;
  if (kernel.series) json["series"] = *kernel.series;
  json["graph"] = kernel.graph;
  json["gpu_model"] = kernel.gpu_model;
  json["grid"] = kernel.grid;
  json["block"] = kernel.block;
  json["shared_bytes"] = kernel.shared_bytes;
  json["registers"] = kernel.registers;
  json["local_bytes"] = kernel.local_bytes;
  json["call_site"] = kernel.call_site;
  json["unseen_kernels"] = kernel.unseen_kernels;
  json["launches"] = kernel.launches;
  json["counted_launches"] = kernel.counted_launches;
  json["total_ns"] = kernel.total_ns;
  json["time_basis"] = to_string(kernel.is_time_estimated ? Basis::estimated : Basis::measured);
  json["min_ns"] = kernel.min_ns;
  json["max_ns"] = kernel.max_ns;
  put_figure(json, "total_read", kernel.total_read);
  put_figure(json, "total_write", kernel.total_write);
  put_figure(json, "total_dram", kernel.total_dram());
  put_known(json, "total_write_by_others", kernel.total_write_by_others);
  json["live"] = traffic_json(kernel.live);
  json["cold"] = traffic_json(kernel.cold);
  put_figure(json["cold"], "dram_write_deferred", kernel.deferred_write);
  json["warm"] = traffic_json(kernel.warm);
  json["study"]["method"] = kernel.study_method;
  json["study"]["reason"] = kernel.study_reason;
  json["ledger"] = ledger_json(kernel.ledger);
  json["cold_to_live"] = ledger_json(kernel.cold_to_live);
  json["flow"] = flow_json(kernel.flow);
  json["throughput"] = throughput_json(kernel.throughput);
  if (!kernel.bottleneck.id.empty())
    json["bottleneck"] = Json::object({{"id", kernel.bottleneck.id}, {"text", kernel.bottleneck.text}});
  json["clients"] = array_of(kernel.clients, client_json);
  json["buffers"] = array_of(kernel.buffers, buffer_json);
  json["findings"] = array_of(kernel.findings, finding_json);
  json["explanation"] = kernel.explanation;
  json["nvtx"] = array_of(kernel.nvtx, nvtx_json);
  json["ranks"] = array_of(kernel.ranks, rank_json);
  json["counters"] = array_of(kernel.counters, counter_json);
  if (kernel.patched) put_patched(json, *kernel.patched);
  return json;
}

Json run_json(const Report& report) {
  Json json = object_with_room(64);
  json["format"] = report_format;
  json["tool_version"] = DRAMLENS_VERSION;
  json["complete"] = report.complete;
  json["verdict"] = report.verdict;
  json["verdict_kernels"] = array_of(report.mentions, [](const Mention& mention) {
    return Json::object({{"text", mention.text}, {"kernel", mention.kernel}});
  });
  json["notices"] = array_of(report.notices, notice_json);
  json["findings"] = array_of(report.findings, finding_json);
  put_figure(json, "total_read", report.total_read);
  put_figure(json, "total_write", report.total_write);
  put_figure(json, "total_dram", report.total_dram());
  put_known(json, "total_write_by_others", report.total_write_by_others);
  if (!report.totals_omit.empty()) json["totals_omit"] = report.totals_omit;
  put_figure(json, "background_bytes_per_second", report.background_bytes_per_second);
  put_figure(json, "peak_bytes_per_second", report.peak_bytes_per_second);
  put_figure(json, "peak_flops_per_second", report.peak_flops_per_second);
  json["clients"] = array_of(report.clients, client_json);
  json["processes"] = array_of(report.processes, process_json);
  json["gpu_models"] = array_of(report.gpu_models, gpu_model_json);
  json["missing_ranks"] = report.missing_ranks;
  json["timeline_basis"] = to_string(report.timeline_basis);
  json["timeline"] = array_of(report.timeline, point_json);
  put_known(json, "read_outside_timeline", report.read_outside_timeline);
  put_known(json, "written_outside_timeline", report.written_outside_timeline);
  put_program(json, report);
  return json;
}

}  // namespace dramlens::report
