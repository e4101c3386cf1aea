#include "report/import/metric_value.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>

#include "base/text.h"
#include "report/import/input_text.h"

namespace dramlens::report {
namespace {

enum class Dimension { bytes, time, other };

struct Unit {
  Dimension dimension = Dimension::other;
  double factor = 1;
};

template <size_t Count>
bool is_one_of(std::string_view text, const std::string_view (&choices)[Count]) {
  return std::ranges::find(choices, text) != std::end(choices);
}

std::optional<double> nanoseconds_in(std::string_view unit) {
  if (is_one_of(unit, {"ns", "nsecond"})) return 1;
  if (is_one_of(unit, {"us", "usecond", "\u00b5s", "\u03bcs"})) return 1e3;
  if (is_one_of(unit, {"ms", "msecond"})) return 1e6;
  if (is_one_of(unit, {"s", "second"})) return 1e9;
  return std::nullopt;
}

Unit simple_unit(std::string_view unit, Source source) {
  if (const auto nanoseconds = nanoseconds_in(unit)) return {Dimension::time, *nanoseconds};
  double factor = 1;
  if (const size_t power = std::string_view("kmgtp").find(unit.substr(0, 1)); unit.size() > 1 && power < 5) {
    // ncu's Mbyte is 1000^2 bytes; nvprof's MB is 1024^2.
    factor = std::pow(unit[1] == 'i' || source == Source::nvprof ? 1024 : 1000, power + 1);
    unit.remove_prefix(unit.substr(1).starts_with("ib") ? 2 : 1);
  }
  if (is_one_of(unit, {"b", "byte", "bytes"})) return {Dimension::bytes, factor};
  return {Dimension::other, is_one_of(unit, {"hz", "sector", "sectors", "cycle", "request"}) ? factor : 1};
}

Unit parse_unit(std::string_view printed, Source source) {
  const std::string text = lower_case(printed);
  const size_t slash = text.find('/');
  Unit unit = simple_unit(std::string_view(text).substr(0, slash), source);
  if (slash != std::string::npos) unit.factor *= 1e9 / nanoseconds_in(text.substr(slash + 1)).value_or(1e9);
  return unit;
}

constexpr const char* total_rate = "dram__bytes.sum.per_second";

constexpr std::array<std::pair<std::string_view, const char*>, 9> ncu_labels{{
    {"duration", "gpu__time_duration.sum"},
    {"memory throughput", total_rate},
    {"dram bandwidth", total_rate},
    {"grid size", "launch__grid_size"},
    {"block size", "launch__block_size"},
    {"registers per thread", "launch__registers_per_thread"},
    {"static shared memory per block", "launch__shared_mem_per_block_static"},
    {"dynamic shared memory per block", "launch__shared_mem_per_block_dynamic"},
    {"# sms", "launch__sm_count"},
}};

const char* name_of_label(std::string_view lower_label) {
  const auto found = std::ranges::find(ncu_labels, lower_label, [](const auto& entry) { return entry.first; });
  return found == ncu_labels.end() ? nullptr : found->second;
}

std::optional<Dimension> required_dimension(std::string_view name) {
  if (name == "gpu__time_duration.sum") return Dimension::time;
  if (name.starts_with("dram__bytes") && name.ends_with(".sum")) return Dimension::bytes;
  return std::nullopt;
}

bool is_unavailable(std::string_view value) {
  return is_one_of(lower_case(value),
                   {"", "-", "n/a", "na", "#n/a", "nan", "-nan", "inf", "<overflow>", "<invalid>", "no data"});
}

// Whether the tool prints it without decimals. ncu gives a count two decimals or none, never three.
bool is_count(std::string_view name, Unit unit, Source source) {
  if (unit.factor != 1) return false;
  if (source == Source::ncu) return true;
  return name.ends_with("_bytes") || name.ends_with("_transactions") || name.starts_with("flop_count");
}

std::optional<Reading> read_value(std::string_view value, const std::string& name, const PrintedMetric& metric,
                                  Source source, NumberReader& numbers) {
  if (value.starts_with("(!)")) value = trimmed(value.substr(3));  // ncu's mark on a suspect value
  value = trimmed(value.substr(0, value.find(" (")));              // each instance's value may follow the total
  value = trimmed(value.substr(0, value.find(" {")));              // or their number
  if (is_unavailable(value)) return std::nullopt;

  const size_t number_end = value.find_last_of("0123456789") + 1;
  const std::string_view suffix = trimmed(value.substr(number_end));
  const std::string_view printed_unit = suffix.empty() ? metric.unit : suffix;
  const Unit unit = parse_unit(printed_unit, source);
  const bool suffix_is_unit = suffix.empty() || suffix == "%" || unit.dimension != Dimension::other;
  const std::optional<double> number =
      suffix_is_unit ? numbers.read(value.substr(0, number_end), is_count(name, unit, source), metric.line)
                     : std::nullopt;
  if (!number) {
    if (!is_vital(name)) return std::nullopt;
    throw InputError(metric.line, fmt::format("the value {} of {} is not a number", excerpt(value), excerpt(name)));
  }
  if (required_dimension(name).value_or(unit.dimension) != unit.dimension) {
    throw InputError(metric.line, fmt::format("{} has the unit {}, which dramlens does not know for it. Keep the "
                                              "units that ncu prints",
                                              excerpt(name), excerpt(printed_unit)));
  }
  // In binary, 4.02 x 1,000,000 falls just short of 4,020,000.
  const double scaled = unit.factor > 1 ? std::round(*number * unit.factor * 1000) / 1000 : *number * unit.factor;
  return Reading{scaled, scaled, scaled, unit.factor > 1};
}

}  // namespace

bool is_metric_name(std::string_view text) {
  const auto belongs = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_' || letter == '.'; };
  const size_t unit_end = text.find("__");
  return unit_end != std::string_view::npos && unit_end > 0 && std::ranges::all_of(text, belongs);
}

std::string metric_behind(std::string_view label, std::string_view unit) {
  std::string lower = lower_case(label);
  if (const size_t open = lower.rfind(" ("); open != std::string::npos && lower.ends_with(')')) {
    std::string name = lower.substr(open + 2, lower.size() - open - 3);
    if (is_metric_name(name)) return name;
  }
  const char* name = name_of_label(lower);
  // Another section has a percentage under the same label.
  return name == nullptr || (name == total_rate && unit.find('/') == std::string_view::npos) ? lower : name;
}

bool is_known_label(std::string_view label) {
  return name_of_label(lower_case(label)) != nullptr;
}

bool is_vital(std::string_view name) {
  if (name.find("utilization") != std::string_view::npos) return false;  // nvprof prints "Low (1)"
  constexpr std::array prefixes{"dram_", "lts__t_sectors", "l1tex__t_sectors", "l2_tex_", "gpu__time_duration"};
  return std::ranges::any_of(prefixes, [&](const char* prefix) { return name.starts_with(prefix); });
}

std::pair<std::string_view, std::string_view> split_unit(std::string_view label) {
  const size_t open = label.rfind(" [");
  if (open == std::string_view::npos || !label.ends_with(']')) return {label, {}};
  return {label.substr(0, open), label.substr(open + 2, label.size() - open - 3)};
}

void add_metric(Record& record, const PrintedMetric& metric, NumberReader& numbers) {
  const std::string name = metric_behind(metric.name, metric.unit);
  if (name == "device__attribute_display_name") record.device_name = metric.mean;
  const bool is_label = name.find('_') == std::string::npos && record.source == Source::ncu;
  if (is_label || name.empty() || name.find_first_of(" :") != std::string::npos) return;

  std::optional<Reading> reading = read_value(metric.mean, name, metric, record.source, numbers);
  if (!reading) return;
  reading->low = read_value(metric.low, name, metric, record.source, numbers).value_or(*reading).mean;
  reading->high = read_value(metric.high, name, metric, record.source, numbers).value_or(*reading).mean;
  record.metrics.insert_or_assign(name, *reading);
}

std::optional<double> parse_byte_size(std::string_view text) {
  constexpr double largest_size = 1e18;
  const size_t number_end = text.find_last_of("0123456789") + 1;
  const std::string suffix = lower_case(trimmed(text.substr(number_end)));
  const Unit unit = simple_unit(suffix.empty() ? "b" : suffix, Source::ncu);
  const std::optional<double> number = parse_decimal(text.substr(0, number_end), DecimalMark::point);
  if (!number || unit.dimension != Dimension::bytes || *number * unit.factor > largest_size) return std::nullopt;
  return *number * unit.factor;
}

}  // namespace dramlens::report
