#include <fmt/format.h>

#include <array>

#include "base/units.h"
#include "report/budget/check.h"
#include "report/render/json_model.h"
#include "report/render/text_parts.h"

namespace dramlens::report {
namespace {

const char* standing_name(Standing standing) {
  constexpr std::array names{"ok", "over", "unchecked"};
  return names.at(static_cast<size_t>(standing));
}

const char* figure_name(const LimitResult& limit) {
  if (!limit.quantity) return "";
  switch (*limit.quantity) {
    case Quantity::launches: return "launches";
    case Quantity::unlisted_launches: return "unlisted-launches";
    case Quantity::copied_bytes: return "copied";
    case Quantity::dram_bytes: break;
  }
  constexpr std::array directions{"read", "write", "total"};
  return directions.at(static_cast<size_t>(limit.direction));
}

bool is_count(const LimitResult& limit) {
  return limit.quantity == Quantity::launches || limit.quantity == Quantity::unlisted_launches;
}

std::string remark(const LimitResult& limit) {
  const double excess = *limit.measured.value - *limit.allowed;
  if (excess <= 0) return {};
  if (is_count(limit)) return "+" + format_count(excess);
  return signed_bytes_text(excess) + (limit.standing == Standing::within ? ", within noise" : "");
}

Json limit_json(const LimitResult& limit) {
  Json json;
  json["status"] = standing_name(limit.standing);
  if (limit.line != 0) json["line"] = limit.line;
  json["subject"] = limit.subject;
  if (!limit.name.empty()) json["name"] = limit.name;
  if (limit.quantity) {
    json["figure"] = figure_name(limit);
    if (limit.quantity == Quantity::dram_bytes) json["traffic"] = limit.live ? "live" : "cold";
    put_figure(json, "measured", limit.measured);
  }
  if (limit.allowed) json["limit"] = json_number(*limit.allowed);
  if (!limit.reason.empty()) json["reason"] = limit.reason;
  return json;
}

}  // namespace

void render_check_text(const CheckResult& result, std::ostream& out, const TextStyle& style) {
  constexpr size_t figures_width = 55;
  std::array<size_t, 3> counts{};
  TextTable table("lrllrrl");
  table.add({"", "line", "kernel", "figure", "measured", "limit"}, Ink::dim);
  std::string problems;
  for (const LimitResult& limit : result.limits) {
    ++counts.at(static_cast<size_t>(limit.standing));
    const std::string figure =
        fmt::format("{}{}", limit.live && !limit.name.empty() ? "live " : "", figure_name(limit));
    if (limit.standing == Standing::unchecked) {
      const std::string place = limit.line == 0 ? "" : fmt::format("{}, line {}: ", result.file, limit.line);
      problems +=
          wrap(fmt::format("{}{}{}{}: {}", place, limit.subject, limit.quantity ? " " : "", figure, limit.reason),
               "UNCHECKED ", style.width);
      continue;
    }
    const bool over = limit.standing == Standing::over;
    table.add({over ? "OVER" : "ok", std::to_string(limit.line),
               elide(limit.subject, std::max<size_t>(style.width - figures_width, 20)), figure,
               is_count(limit) ? format_count(*limit.measured.value) : bytes_text(limit.measured),
               is_count(limit) ? format_count(*limit.allowed) : bytes_text(limit.allowed), remark(limit)},
              over ? Ink::red : Ink::plain);
  }
  if (counts[0] + counts[1] > 0) out << table.render(0, style);
  out << problems
      << style.paint(fmt::format("{} within budget, {} over, {} unchecked.", counts[0], counts[1], counts[2]),
                     result.standing() == Standing::within ? Ink::green : Ink::red)
      << '\n';
}

void render_check_json(const CheckResult& result, std::ostream& out) {
  Json json;
  json["format"] = report_format;
  json["status"] = standing_name(result.standing());
  json["budget"] = result.file;
  json["limits"] = array_of(result.limits, limit_json);
  out << json_text(json) << '\n';
}

}  // namespace dramlens::report
