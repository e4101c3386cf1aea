#include "report/program/program.h"

#include <fmt/format.h>

#include <cmath>
#include <filesystem>

#include "base/text.h"

namespace dramlens::report {

const char* to_string(Phase phase) {
  constexpr std::array names{"", "forward", "backward", "optimizer"};
  return names.at(static_cast<size_t>(phase));
}

const char* to_string(ScopeView view) {
  constexpr std::array names{"line", "function", "module", "operator", "nvtx"};
  return names.at(static_cast<size_t>(view));
}

std::string Frame::file_and_line() const {
  return fmt::format("{}:{}", std::filesystem::path(file).filename().string(), line);
}

void Sums::add(const Sums& more) {
  launches += more.launches;
  total_ns += more.total_ns;
  bytes += more.bytes;
  estimated_bytes += more.estimated_bytes;
  uncounted_ns += more.uncounted_ns;
  entries.insert(more.entries.begin(), more.entries.end());
}

Sums Sums::scaled(double share) const {
  const auto part = [share](int64_t nanoseconds) { return std::llround(share * static_cast<double>(nanoseconds)); };
  return {launches, part(total_ns),    {share * bytes.read, share * bytes.written}, share * estimated_bytes,
          {},       part(uncounted_ns)};
}

double ProgramReport::step_floor() const {
  double bytes = steps ? steps->bytes() : 0;
  for (const Opportunity& opportunity : opportunities) bytes -= opportunity.step_bytes;
  return std::max(0.0, bytes);
}

std::string ProgramReport::source_at(const std::string& file, int line) const {
  const auto found = sources.find(file);
  return found != sources.end() && found->second.contains(line) ? std::string(trimmed(found->second.at(line))) : "";
}

const KernelReport& entry_at(const Report& report, size_t index) {
  return index < report.kernels.size() ? report.kernels[index] : report.transfers.at(index - report.kernels.size());
}

bool follows_its_bytes(const KernelReport& entry, double bytes, double nanoseconds, const Report& report) {
  constexpr double least_share_of_peak = 0.4;
  const std::optional<double>& peak = report.gpu_models.at(entry.gpu_model).peak_bytes_per_second.value;
  return entry.bottleneck.id != "arithmetic" && peak && nanoseconds > 0 &&
         bytes / nanoseconds * 1e9 >= least_share_of_peak * *peak;
}

Figure part_of(const Figure& total, double bytes, Basis basis) {
  if (!total.value) return {.missing = total.missing};
  return {bytes, basis, "", *total.value > 0 ? total.noise * bytes / *total.value : 0};
}

Traffic traffic_in(const Sums& sums, const Traffic& whole) {
  if (whole.dram_read.value && sums.lacks_bytes()) {
    const Figure unknown{.missing = "launches that take over 5% of its time were never counted"};
    return {unknown, unknown};
  }
  return {part_of(whole.dram_read, sums.bytes.read, sums.basis()),
          part_of(whole.dram_write, sums.bytes.written, sums.basis())};
}

std::string fold_layers(const std::string& name) {
  constexpr const char* digits = "0123456789";
  std::string folded = name;
  for (size_t start = 0; (start = folded.find_first_of(digits, start)) != std::string::npos;) {
    const size_t end = std::min(folded.find_first_not_of(digits, start), folded.size());
    const char before = start != 0 ? folded[start - 1] : ' ';
    const char after = end != folded.size() ? folded[end] : ' ';
    // The parts of a plain Sequential are unlike each other, so a leading number stays.
    const bool is_index = before == '.' && (after == '.' || after == ' ');
    if (is_index) folded.replace(start, end - start, "*");
    start = is_index ? start + 1 : end;
  }
  return folded;
}

}  // namespace dramlens::report
