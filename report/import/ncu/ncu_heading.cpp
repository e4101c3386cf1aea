#include "report/import/ncu/ncu_heading.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "report/import/launch_fields.h"
#include "report/import/numbers.h"

namespace dramlens::report {
namespace {

// "2022-Jun-02 19:23:13", with the month in any language.
bool is_launch_time(std::string_view field) {
  return field.size() > 16 && field.size() < 32 && field[4] == '-' && parse_number<int>(field.substr(0, 4)) &&
         std::ranges::count(field, ':') == 2;
}

bool read_heading_field(std::string_view field, NcuHeading& heading) {
  const auto after = [&](std::string_view label) {
    return field.starts_with(label) ? std::optional(trimmed(field.substr(label.size()))) : std::nullopt;
  };
  const auto number_after = [&](std::string_view label) { return parse_whole(after(label).value_or("")); };
  const auto invocations =
      field.ends_with(" invocations") ? parse_whole(field.substr(0, field.rfind(' '))) : number_after("Invocations ");
  Record& launch = heading.launch;
  if (invocations) {
    heading.is_summary = true;
    launch.launches = std::max(*invocations, 1U);
  } else if (number_after("Stream ")) {
    heading.has_stream = true;
  } else if (const auto grid = number_after("Grid Size ")) {
    launch.grid = {*grid, 1, 1};
  } else if (const auto block = number_after("Block Size ")) {
    launch.block = {*block, 1, 1};
  } else if (number_after("Device ")) {
    launch.device = *after("Device ");
  } else if (const auto capability = after("CC "); capability && capability->size() <= 5) {
    launch.compute_capability = *capability;
  } else {
    return number_after("Context ") || number_after("Green Context ") || is_launch_time(field);
  }
  return true;
}

void take_geometry(std::string_view& line, NcuHeading& heading) {
  const size_t times = line.rfind(")x(");
  const size_t start = line.rfind('(', times);
  if (times == std::string_view::npos || start == std::string_view::npos) return;
  const std::optional<Dim3> grid = parse_dimensions(line.substr(start, times + 1 - start));
  const std::optional<Dim3> block = parse_dimensions(line.substr(times + 2));
  if (!grid || !block) return;
  heading.has_geometry = true;
  heading.launch.grid = *grid;
  heading.launch.block = *block;
  line = trimmed(line.substr(0, start));
}

}  // namespace

NcuHeading parse_ncu_heading(std::string_view line) {
  NcuHeading heading;
  while (!line.empty()) {
    const size_t comma = line.rfind(", ");
    const bool is_first = comma == std::string_view::npos;
    if (!read_heading_field(trimmed(is_first ? line : line.substr(comma + 2)), heading)) break;
    line = trimmed(line.substr(0, is_first ? 0 : comma));
  }
  take_geometry(line, heading);
  heading.launch.kernel = line;
  return heading;
}

bool is_end_of_name(std::string_view name) {
  return std::ranges::count(name, ')') > std::ranges::count(name, '(');
}

bool is_signature(std::string_view text) {
  if (text.starts_with("void ")) text.remove_prefix(5);
  const auto name_end = std::ranges::find_if_not(
      text, [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_' || letter == ':'; });
  return name_end != text.begin() && name_end != text.end() && (*name_end == '(' || *name_end == '<') &&
         text.ends_with(')') && !is_end_of_name(text);
}

}  // namespace dramlens::report
