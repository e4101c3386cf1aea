#include "report/import/launch_fields.h"

#include "base/text.h"
#include "report/import/numbers.h"

namespace dramlens::report {

std::optional<Dim3> parse_dimensions(std::string_view text) {
  if (text.starts_with('(') && text.ends_with(')')) text = text.substr(1, text.size() - 2);
  // Where a space follows the separators, a bare comma groups digits.
  const std::string_view separator = text.find(", ") != std::string_view::npos ? ", " : ",";
  Dim3 dimensions{};
  for (size_t axis = 0; axis < dimensions.size(); ++axis) {
    const bool is_last = axis + 1 == dimensions.size();
    const size_t end = is_last ? text.size() : text.find(separator);
    if (end == std::string_view::npos) return std::nullopt;
    const std::optional<uint32_t> size = parse_whole(trimmed(text.substr(0, end)));
    if (!size) return std::nullopt;
    dimensions[axis] = *size;
    if (!is_last) text.remove_prefix(end + separator.size());
  }
  return dimensions;
}

bool read_process(std::string_view text, Record& record) {
  const size_t close = text.find("] ");
  if (!text.starts_with('[') || close == std::string_view::npos) return false;
  const auto pid = parse_number<int64_t>(text.substr(1, close - 1));
  if (!pid) return false;
  text.remove_prefix(close + 2);
  const size_t at = text.rfind('@');
  record.pid = *pid;
  record.program = trimmed(text.substr(0, at));
  record.host = at == std::string_view::npos ? "" : text.substr(at + 1);
  return true;
}

}  // namespace dramlens::report
