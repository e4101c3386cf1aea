#include "base/messages.h"

#include <unistd.h>

#include <atomic>
#include <cstdio>

#include "base/broken_pipes_ignored.h"
#include "base/terminal_text.h"

namespace dramlens {
namespace {

constexpr const char* erase_line = "\r\x1b[K";

std::atomic<bool> shows_progress = false;

// Not stdio: the program may hold its lock, or have closed the stream.
void write_error(const std::string& text) {
  const std::string line = (shows_progress.exchange(false) ? erase_line : "") + text;
  const BrokenPipesIgnored quiet;
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, line.data(), line.size());
}

}  // namespace

void tell(std::string_view text) {
  write_error("dramlens: " + terminal_safe(text) + "\n");
}

void tell_failure(const char* consequence, const char* cause) noexcept {
  try {
    tell(std::string(consequence) + ": " + cause);
  } catch (...) {
    const BrokenPipesIgnored quiet;
    dprintf(STDERR_FILENO, "dramlens: %s\n", consequence);
  }
}

void show_progress(const std::string& text) {
  if (text.empty() && shows_progress) write_error("");
  if (text.empty() || isatty(STDERR_FILENO) == 0) return;
  write_error("dramlens: " + text);
  shows_progress = true;
}

}  // namespace dramlens
