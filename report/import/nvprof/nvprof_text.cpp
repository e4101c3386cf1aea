#include "report/import/nvprof/nvprof_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "profile/legacy_metrics.h"
#include "report/import/input_text.h"
#include "report/import/metric_value.h"

namespace dramlens::report {

void NvprofText::read_line(std::string_view line, size_t line_number, NumberReader& numbers, const RecordSink& sink) {
  constexpr std::string_view device_label = "Device \"";
  constexpr std::string_view kernel_label = "Kernel: ";
  line = trimmed(line);
  if (line.starts_with("Invocations")) {
    finish(sink);
    m_table = line.find("Event Name") == std::string_view::npos ? Table::metrics : Table::events;
  } else if (line.starts_with(device_label)) {
    finish(sink);
    line.remove_prefix(device_label.size());
    m_device = trimmed(line.substr(0, line.find('"')));
  } else if (line.starts_with(kernel_label) && m_table != Table::events) {
    finish(sink);
    m_kernel = Record{
        .source = Source::nvprof, .device = m_device, .kernel = std::string(trimmed(line.substr(kernel_label.size())))};
  } else if (m_kernel) {
    read_metric(line, line_number, numbers);
  }
}

// "10  dram_read_bytes  Total bytes read from DRAM to L2 cache  960  992  976"
void NvprofText::read_metric(std::string_view line, size_t line_number, NumberReader& numbers) {
  const std::vector<std::string_view> words = words_of(line);
  const std::optional<uint32_t> launches = words.size() < 2 ? std::nullopt : parse_whole(words[0]);
  if (!launches) return;
  const bool known = !legacy_terms(words[1]).empty();
  const bool named_like_a_metric = words[1].find('_') != std::string_view::npos || words[1] == "ipc";
  if (!known && !(m_table == Table::metrics && named_like_a_metric)) return;

  const size_t count = words.size();
  const auto is_value = [](std::string_view word) { return word[0] == '<' || (word[0] >= '0' && word[0] <= '9'); };
  if (count < 5 || !std::all_of(words.end() - 3, words.end(), is_value)) {
    if (!known) return;
    throw InputError(line_number, fmt::format("{} lacks its minimum, maximum and average", excerpt(words[1])));
  }
  m_kernel->launches = std::max(*launches, 1U);
  add_metric(*m_kernel, {words[1], "", words[count - 1], words[count - 3], words[count - 2], line_number}, numbers);
}

void NvprofText::finish(const RecordSink& sink) {
  if (m_kernel && !m_kernel->metrics.empty()) sink(std::move(*m_kernel));
  m_kernel.reset();
}

}  // namespace dramlens::report
