// Made-up Reports whose figures follow from their sizes. None of this came from a GPU.
#pragma once

#include <string>

#include "report/report.h"

namespace dramlens::report::synthetic {

// Markup, a formula, quotes, separators, terminal escapes, a direction override and invalid UTF-8.
inline const std::string hostile_text =
    "=cmd|</script><!--<img src=x "
    "onerror=\"window.hacked=1\">,'a';\x1b[31m\x07\r\n\xc2\x9b\xe2\x80\xae\xff\xc3(";  // NOLINT(misc-misleading-bidirectional)

inline Figure known(double value, Basis basis = Basis::measured) {
  return {value, basis, "", 256};
}

inline Figure unknown(std::string reason) {
  return {std::nullopt, Basis::measured, std::move(reason)};
}

// Ten launches of 10 us that ask for `read` bytes, fetch `waste` more, and store `written`, half of it deferred.
inline KernelReport kernel(const std::string& name, double read, double written, double waste = 0) {
  KernelReport entry;
  entry.name = name;
  entry.grid = {64, 1, 1};
  entry.block = {256, 1, 1};
  entry.registers = 16;
  entry.launches = entry.counted_launches = 10;
  entry.min_ns = entry.max_ns = 10'000;
  entry.total_ns = 100'000;
  entry.nvtx = {{"", 10, 100'000}};
  entry.ranks = {{0, std::nullopt, 10, 100'000, read + waste, written / 2, true, false}};
  entry.cold = {known(read + waste),
                known(written / 2),
                {5, read + waste, read + waste + 512},
                {5, written / 2, written / 2 + 512}};
  entry.deferred_write = known(written / 2);
  entry.live = {known((read + waste) / 2), known(written)};
  entry.warm = {unknown("the study budget ran out"), unknown("the study budget ran out")};
  entry.total_read = known(5 * (read + waste), Basis::derived);
  entry.total_write = known(10 * written, Basis::estimated);
  entry.study_method = "replay";
  entry.ledger.read = {{Cause::requested, read}, {Cause::uncoalesced, waste}, {Cause::remainder, 0, Basis::derived}};
  entry.ledger.write = {
      {Cause::requested, written}, {Cause::deferred, -written / 2}, {Cause::remainder, 0, Basis::derived}};
  entry.cold_to_live.read = {{Cause::cold, read + waste},
                             {Cause::warm_l2, -(read + waste) / 2, Basis::derived},
                             {Cause::remainder, 0, Basis::derived}};
  entry.flow = {known(read), known(written), known(read + waste), known(written)};
  entry.throughput.flops_per_second = known(read * 1e5, Basis::derived);
  entry.throughput.bytes_per_flop = known((read + waste + written) / read, Basis::derived);
  entry.clients = {{"sm", read + waste, written}, {"other", std::nullopt, 0, Basis::estimated, "Nothing was idle."}};
  entry.buffers = {{0, "input", read + waste, 0, read + waste}, {std::nullopt, "unattributed", 0, written}};
  entry.explanation = {"A synthetic kernel."};
  entry.counters = {{"dram__bytes_read.sum", "cold", read + waste, {5, read + waste, read + waste + 512}}};
  if (waste > 0)
    entry.findings = {{"uncoalesced", "Threads skip bytes.", "Read neighbours together.", true, 10 * waste}};
  return entry;
}

inline Report report(std::vector<KernelReport> kernels) {
  Report run;
  run.verdict = {"A synthetic run.", "Its figures are made up."};
  Process process{.mode = "explain", .host = "node0", .pid = 42, .command = "./app", .complete = true};
  run.processes = {{process, {{.id = 1, .name = "Synthetic GPU", .uuid = "GPU-0", .sm_count = 4}}}};
  run.total_read = known(0, Basis::derived);
  run.total_write = known(0, Basis::derived);
  run.peak_bytes_per_second = known(3e12, Basis::derived);
  run.peak_flops_per_second = known(60e12, Basis::derived);
  run.gpu_models = {{{"Synthetic GPU"}, "Synthetic GPU", run.peak_bytes_per_second, run.peak_flops_per_second}};
  for (size_t i = 0; i < kernels.size(); ++i) {
    *run.total_read.value += kernels[i].total_read.value.value_or(0);
    *run.total_write.value += kernels[i].total_write.value.value_or(0);
    for (Finding& finding : kernels[i].findings) {
      finding.kernel = i;
      run.findings.push_back(finding);
    }
  }
  run.clients = {{"sm", run.total_read.value, run.total_write.value}};
  run.timeline = {{0, 1000, 2000, 500}, {3000, 1000, 4000, 0}};
  run.kernels = std::move(kernels);
  return run;
}

// hostile_text in every field that can hold a user's text.
inline Report hostile_report() {
  const std::string& text = hostile_text;
  KernelReport entry = kernel(text, 4096, 4096, 4096);
  entry.variant = entry.graph = entry.call_site = entry.study_reason = entry.ledger.partial = text;
  entry.nvtx[0].path = entry.buffers[0].name = entry.buffers[0].note = entry.clients[0].note = entry.counters[0].name =
      text;
  entry.explanation[0] = entry.findings[0].text = entry.findings[0].next_step = entry.live.caveat = text;
  entry.gpu = entry.warm.dram_read.missing = text;
  Report run = report({entry});
  run.verdict = {text};
  run.notices = {{text, text}};
  run.events = {{0, 0, 7, 0, 1000}};
  auto& [process, devices] = run.processes[0];
  process.command = process.settings = process.host = process.job = devices[0].name = text;
  run.gpu_models[0].label = run.gpu_models[0].model.name = text;
  devices[0].other_processes = {text};
  return run;
}

}  // namespace dramlens::report::synthetic
