// The files in web/, embedded at build time by embed_web.cmake.
#pragma once

#include <string_view>

namespace dramlens::report {

extern const std::string_view web_page;
extern const std::string_view web_style;
extern const std::string_view web_script;

}  // namespace dramlens::report
