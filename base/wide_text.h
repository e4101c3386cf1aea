#pragma once

#include <string>
#include <string_view>

namespace dramlens {

// The text ends at the first character that is not Unicode.
std::string to_utf8(std::wstring_view text);

}  // namespace dramlens
