#include <algorithm>
#include <array>

#include "report/import/format.h"
#include "report/import/ncu/ncu_format.h"
#include "report/import/nvprof/nvprof_format.h"

namespace dramlens::report {

std::span<const Format* const> all_formats() {
  static constexpr std::array formats{&ncu_format, &nvprof_format};
  return formats;
}

const Format& format_of(Source source) {
  return **std::ranges::find(all_formats(), source, &Format::source);
}

}  // namespace dramlens::report
