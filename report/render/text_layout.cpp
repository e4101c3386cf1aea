#include "report/render/text_layout.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/terminal_text.h"

namespace dramlens::report {
namespace {

bool starts_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xc0U) != 0x80;
}

size_t columns(std::string_view text) {
  return std::count_if(text.begin(), text.end(), starts_character);
}

size_t offset_of_column(std::string_view text, size_t column) {
  for (size_t offset = 0; offset < text.size(); ++offset) {
    if (starts_character(text[offset]) && column-- == 0) return offset;
  }
  return text.size();
}

// A number keeps its unit on the same line.
size_t end_of_word(std::string_view text, size_t start) {
  static constexpr auto units = std::to_array<std::string_view>({"B", "kB", "MB", "GB", "TB", "ns", "us", "ms", "s"});
  const size_t end = std::min(text.find(' ', start), text.size());
  if (end == start || end == text.size() || text[end - 1] < '0' || text[end - 1] > '9') return end;
  const std::string_view rest = text.substr(end + 1);
  const bool is_unit = std::ranges::find(units, rest.substr(0, rest.find_first_of(" .,:;)"))) != units.end();
  return is_unit ? std::min(text.find(' ', end + 1), text.size()) : end;
}

}  // namespace

std::string TextStyle::paint(std::string_view text, Ink ink) const {
  static constexpr std::array codes{0, 1, 2, 31, 32, 33};
  if (!colour || ink == Ink::plain) return terminal_safe(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", codes.at(static_cast<size_t>(ink)), terminal_safe(text));
}

TextStyle style_for(int descriptor) {
  TextStyle style;
  if (isatty(descriptor) == 0) return style;
  const char* no_colour = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  style.colour = (no_colour == nullptr || *no_colour == 0) && (terminal == nullptr || std::string(terminal) != "dumb");
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col != 0) {
    style.width = std::clamp<size_t>(size.ws_col, 60, 120);
  }
  return style;
}

std::string wrap(std::string_view text, std::string_view lead, size_t width) {
  const std::string safe = terminal_safe(text);
  std::string lines = terminal_safe(lead);
  const size_t indent = columns(lines);
  size_t column = indent;
  for (size_t start = 0; start < safe.size();) {
    const size_t end = end_of_word(safe, start);
    const std::string_view word = std::string_view(safe).substr(start, end - start);
    if (column > indent && column + 1 + columns(word) > width) {
      lines.append("\n").append(indent, ' ');
      column = indent;
    } else if (column > indent) {
      lines += ' ';
      ++column;
    }
    lines += word;
    column += columns(word);
    start = end + 1;
  }
  return lines + '\n';
}

std::string elide(std::string_view text, size_t width) {
  std::string safe = terminal_safe(text);
  const size_t length = columns(safe);
  if (length <= width || width < 5) return safe;
  // A template's arguments tell a framework's kernels apart, so they stay whole if some of the function's name can too.
  constexpr size_t least_head = 8;
  const size_t arguments = columns(std::string_view(safe).substr(std::min(safe.find('<'), safe.size())));
  const size_t half = (width - 3) / 2;
  const size_t tail = arguments > 0 && arguments + least_head + 3 <= width ? arguments : half;
  return safe.substr(0, offset_of_column(safe, width - 3 - tail)) + "..." +
         safe.substr(offset_of_column(safe, length - tail));
}

TextTable::TextTable(std::string alignment) : m_alignment(std::move(alignment)) {}

void TextTable::add(std::vector<std::string> cells, Ink ink) {
  cells.resize(m_alignment.size());
  for (std::string& cell : cells) cell = terminal_safe(cell);
  m_rows.push_back({std::move(cells), ink});
}

std::string TextTable::render(size_t indent, const TextStyle& style) const {
  std::vector<size_t> widths(m_alignment.size());
  for (const Row& row : m_rows) {
    for (size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], columns(row.cells[i]));
  }
  std::string text;
  for (const Row& row : m_rows) {
    std::string line(indent, ' ');
    for (size_t i = 0; i < widths.size(); ++i) {
      if (widths[i] == 0) continue;
      const size_t gap = widths[i] - columns(row.cells[i]);
      const bool right = m_alignment[i] == 'r';
      line.append(right ? gap : 0, ' ').append(row.cells[i]).append((right ? 0 : gap) + 2, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text.append(style.paint(line, row.ink)).append("\n");
  }
  return text;
}

}  // namespace dramlens::report
