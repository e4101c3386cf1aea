#pragma once

#include <string_view>

namespace dramlens::collectors {

// It gives kernels no memory to reach, writes none, and makes no work wait. `name` is without _ptsz or _ptds.
bool is_harmless_call(std::string_view name);

}  // namespace dramlens::collectors
