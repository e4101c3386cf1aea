#include "report/lines/estimates.h"

#include <fmt/format.h>

#include <cmath>

#include "base/units.h"
#include "report/analysis/bottleneck.h"
#include "report/analysis/clients.h"
#include "report/analysis/entry.h"
#include "report/analysis/throughput.h"
#include "report/lines/line_findings.h"

namespace dramlens::report {
namespace {

constexpr const char* reads_no_counters = "--mode instrument reads no counters";

struct Bytes {
  double read = 0;
  double written = 0;
};

Study study_of(Bytes bytes, Bytes noise) {
  Study study{
      .method = Method::patched,
      .cold = {{bytes.read, Basis::estimated, "", noise.read}, {bytes.written, Basis::estimated, "", noise.written}},
      .warm = {{.missing = reads_no_counters}, {.missing = reads_no_counters}},
      .deferred_write = {.missing = "the estimated writes include those that L2 defers"}};
  // These tell launches of different sizes apart, and divide the bytes among tensors. No report shows them.
  for (const auto& [counter, value] : {std::pair(counter::l2_reads, bytes.read), {counter::l2_writes, bytes.written}}) {
    study.counts.values[counter.name] = value / counter.scale;
  }
  return study;
}

// L2 may hold some of it already. It may also fetch a sector's neighbour, read to complete a partly written sector,
// and drop what is needed again.
Bytes doubt_about(Bytes footprint, const Patched& patched, const Device& device) {
  const auto l2_bytes = static_cast<double>(device.l2_bytes);
  const LineBytes lines = patched.all_lines.value_or(LineBytes());
  const bool fits = 2 * (footprint.read + footprint.written) <= l2_bytes;
  const double more_read = std::min(footprint.read, lines.unused_read) +
                           std::min(footprint.written, lines.unused_write) +
                           (fits ? 0 : std::max(0.0, lines.sector_read - footprint.read));
  const double more_written = fits ? 0 : lines.sector_write - footprint.written;
  const auto of_figure = [](const Figure& figure, double bytes) { return figure.value ? figure.noise : bytes; };
  return {std::max(std::min(footprint.read, l2_bytes), more_read) + of_figure(patched.footprint_read, footprint.read),
          std::max(std::min(footprint.written, l2_bytes), more_written) +
              of_figure(patched.footprint_write, footprint.written)};
}

Study study_of(const Patched& patched, const Device& device) {
  Bytes in_dram;
  std::vector<BufferEvidence> buffers;
  for (const TensorFootprint& tensor : patched.tensors) {
    if (tensor.is_remote) continue;
    in_dram = {in_dram.read + tensor.read, in_dram.written + tensor.written};
    if (!tensor.window) continue;
    buffers.push_back({.first_tile = *tensor.window,
                       .extent = static_cast<double>(tensor.window->bytes),
                       .touched_extent = tensor.read,
                       .l2_read = tensor.read,
                       .l2_write = tensor.written,
                       .dram_read = tensor.read});
  }
  Study study = study_of(in_dram, doubt_about(in_dram, patched, device));
  study.buffers = std::move(buffers);
  study.uses_tensor_maps = patched.uses_tensor_maps;
  study.cold.caveat = "This is its footprint, the least that a launch moves when L2 starts empty. Nothing was counted.";
  if (patched.all_lines && patched.footprint_read.value && patched.footprint_read.basis != Basis::estimated) {
    study.counts.values[counter::loaded.name] = patched.all_lines->requested_read / counter::loaded.scale;
  }
  return study;
}

std::optional<Study> study_of_transfer(const Shape& shape, const Device& device) {
  if (shape.copy_bytes == 0 || shape.kind == WorkKind::copy_peer) return std::nullopt;
  const double size = counter::sector * std::ceil(static_cast<double>(shape.copy_bytes) / counter::sector);
  const bool reads = shape.kind == WorkKind::copy_on_device || shape.kind == WorkKind::copy_to_host;
  const double cached = std::min(size, static_cast<double>(device.l2_bytes));
  const bool writes = shape.kind != WorkKind::copy_to_host;
  Study study = study_of(Bytes{reads ? size : 0, writes ? size : 0}, {reads ? cached : 0, writes ? cached : 0});
  study.cold.caveat = "This is its size. Nothing was counted.";
  return study;
}

std::string why_not_estimated(const Evidence& evidence) {
  const Shape& shape = evidence.shape;
  if (evidence.patched) return evidence.patched->footprint_read.missing;
  if (!shape.unstudied_reason.empty()) return shape.unstudied_reason;
  if (shape.kind == WorkKind::graph) return "graphs are not patched; its nodes may have estimates";
  if (shape.graph != 0) return "graphs are not patched, and no launch like it was patched outside one";
  if (is_transfer(shape.kind)) return reads_no_counters;
  return evidence.has_notes_on_run ? "none of its launches was patched; the notes on the run say why"
                                   : "the recording ended before a patched launch of it did";
}

}  // namespace

void estimate_traffic(Evidence& evidence) {
  if (is_transfer(evidence.shape.kind)) evidence.study = study_of_transfer(evidence.shape, evidence.device);
  if (evidence.patched && evidence.patched->has_all_footprints) {
    evidence.study = study_of(*evidence.patched, evidence.device);
    if (evidence.shape.graph == 0) evidence.doubt = evidence.patched->doubt;
  }
  if (!evidence.study) evidence.shape.unstudied_reason = why_not_estimated(evidence);
}

KernelReport explain_estimated_entry(const Evidence& evidence) {
  KernelReport entry = measure_entry(evidence);
  for (const auto& [path, share] : evidence.nvtx) entry.nvtx.push_back(share);
  const Figure uncounted{.missing = reads_no_counters};
  entry.live = {uncounted, uncounted};
  entry.flow = {uncounted, uncounted, uncounted, uncounted};
  entry.study_reason = evidence.study ? reads_no_counters : evidence.shape.unstudied_reason;
  entry.clients = clients_of(evidence, entry);
  entry.throughput = throughput_of(evidence, entry.cold.dram_total());
  if (Bottleneck limit = bottleneck_of(entry, evidence); limit.id == "dram") {
    entry.bottleneck = {limit.id, "By its footprint, " + limit.text};
  }
  if (!evidence.patched) return entry;
  entry.study_method = to_string(Method::patched);
  entry.study_reason =
      entry.graph.empty()
          ? counted(static_cast<double>(evidence.patched->launches), "launch", "launches") + " told each address"
          : "the figures are those of a like launch outside the graph";
  entry.findings = find_in_lines(*evidence.patched, entry.launches);
  return entry;
}

}  // namespace dramlens::report
