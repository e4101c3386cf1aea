#include "base/units.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

namespace dramlens {
namespace {

// Three significant digits, in the first unit that keeps the number below 1,000.
template <size_t N>
std::string scaled(double value, const std::array<const char*, N>& units) {
  size_t unit = 0;
  for (; std::abs(value) >= 999.5 && unit + 1 < N; ++unit) value /= 1000;
  const int decimals = unit == 0 || std::abs(value) >= 99.95 ? 0 : std::abs(value) >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f} {}", value, decimals, units[unit]);
}

}  // namespace

std::string format_count(double count) {
  std::string digits = fmt::format("{:.0f}", std::abs(count));
  for (auto end = static_cast<int>(digits.size()) - 3; end > 0; end -= 3) digits.insert(end, ",");
  return count < -0.5 ? "-" + digits : digits;
}

std::string format_bytes(double bytes) {
  if (std::abs(bytes) < 99999.5) return format_count(bytes) + " B";
  return scaled(bytes, std::array{"B", "kB", "MB", "GB", "TB", "PB"});
}

std::string format_duration(double nanoseconds) {
  return scaled(nanoseconds, std::array{"ns", "us", "ms", "s"});
}

std::string format_percent(double fraction) {
  return fmt::format("{:.{}f}%", fraction * 100, std::abs(fraction) < 0.0995 ? 1 : 0);
}

std::string counted(double count, const char* one, const char* many) {
  return fmt::format("{} {}", format_count(count), count == 1 ? one : many);
}

}  // namespace dramlens
