// What dramlens says beside its results, all on stderr.
#pragma once

#include <string>
#include <string_view>

namespace dramlens {

// One line that starts "dramlens: ". It may quote file and kernel names, which may hold anything.
void tell(std::string_view text);

// "dramlens: CONSEQUENCE: CAUSE", even when memory has run out.
void tell_failure(const char* consequence, const char* cause) noexcept;

// A line that the next one replaces, and only on a terminal. An empty text removes it.
void show_progress(const std::string& text);

}  // namespace dramlens
