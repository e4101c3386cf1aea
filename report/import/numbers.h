// Numbers in any locale's spelling.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace dramlens::report {

enum class DecimalMark { point, comma };

// `text` with that decimal mark and any other digit grouping; nothing if it is not such a number, or is negative.
std::optional<double> parse_decimal(std::string_view text, DecimalMark mark);

// A whole number such as an id or a launch count, in any spelling: "1024", "1,024", "1.024", "1024.0".
std::optional<uint32_t> parse_whole(std::string_view text);

// Reads the numbers of one file, and learns its decimal mark from those that can be read only one way.
class NumberReader {
 public:
  explicit NumberReader(std::optional<DecimalMark> mark = std::nullopt) : m_mark(mark), m_fixed(mark.has_value()) {}

  // `is_count` says that the value has no fraction, which settles "6,976". Throws InputError on mixed marks.
  std::optional<double> read(std::string_view text, bool is_count, size_t line);

  // If read() had to guess, returns the mark with which to read the file again; throws if that is still unknown.
  [[nodiscard]] std::optional<DecimalMark> mark_for_second_pass() const;

 private:
  struct Sighting {
    size_t line = 0;
    std::string text;
  };

  void learn(DecimalMark mark, std::string_view text, size_t line);

  std::optional<DecimalMark> m_mark;
  bool m_fixed;
  Sighting m_evidence;
  std::optional<Sighting> m_guess;
};

}  // namespace dramlens::report
