// Paragraphs, tables and colour for a terminal. Everything here passes its text through terminal_safe().
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace dramlens::report {

enum class Ink { plain, bold, dim, red, green, yellow };

struct TextStyle {
  bool colour = false;
  size_t width = 100;

  std::string paint(std::string_view text, Ink ink) const;
};

// Colour and width for a file descriptor: no colour off a terminal, with NO_COLOR set, or with TERM=dumb.
TextStyle style_for(int descriptor);

// Lines of at most `width` columns, unless one word is longer. `lead` starts the first, and as many spaces the rest.
std::string wrap(std::string_view text, std::string_view lead, size_t width);

// At most `width` columns, with "..." in place of the middle.
std::string elide(std::string_view text, size_t width);

class TextTable {
 public:
  // One letter for each column: 'l' or 'r'.
  explicit TextTable(std::string alignment);

  void add(std::vector<std::string> cells, Ink ink = Ink::plain);
  std::string render(size_t indent, const TextStyle& style) const;

 private:
  struct Row {
    std::vector<std::string> cells;
    Ink ink;
  };
  std::string m_alignment;
  std::vector<Row> m_rows;
};

}  // namespace dramlens::report
