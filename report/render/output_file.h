#pragma once

#include <filesystem>
#include <functional>
#include <ostream>

namespace dramlens::report {

// Replaces `file` with what `write` produces, or leaves it as it was and throws with the cause. "-" is stdout.
void write_output(const std::filesystem::path& file, const std::function<void(std::ostream&)>& write);

}  // namespace dramlens::report
