#include "report/program/line_pairs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"

namespace dramlens::report {
namespace {

// By a file's name and a function, and then in order.
using FunctionLines = std::map<std::pair<std::string, std::string>, std::map<int, const Frame*>>;

FunctionLines lines_of(const ProgramReport& program) {
  FunctionLines lines;
  for (const Frame& frame : program.frames) {
    if (frame.line != 0) lines[{frame.file.substr(frame.file.rfind('/') + 1), frame.name}][frame.line] = &frame;
  }
  return lines;
}

}  // namespace

std::map<std::string, std::string> pair_lines(const ProgramReport& before, const ProgramReport& after) {
  std::map<std::string, std::string> pairs;
  FunctionLines all_new = lines_of(after);
  for (auto [function, old_lines] : lines_of(before)) {
    auto& new_lines = all_new[function];
    std::multimap<std::string, int> by_text;
    for (const auto& [line, frame] : new_lines) by_text.emplace(after.source_at(frame->file, line), line);
    by_text.erase("");
    std::erase_if(old_lines, [&](const auto& old_line) {
      const std::string text = before.source_at(old_line.second->file, old_line.first);
      const auto same = by_text.lower_bound(text);
      if (same == by_text.end() || same->first != text) return false;
      pairs[old_line.second->file_and_line()] =
          new_lines.extract(by_text.extract(same).mapped()).mapped()->file_and_line();
      return true;
    });
    const bool are_as_many = old_lines.size() == new_lines.size();
    auto partner = new_lines.begin();
    for (const auto& [line, frame] : old_lines) {
      pairs.try_emplace(frame->file_and_line(),
                        are_as_many ? (partner++)->second->file_and_line() : "old " + frame->file_and_line());
    }
  }
  return pairs;
}

std::string with_new_lines(const std::string& text, const std::map<std::string, std::string>& pairs) {
  if (const auto whole = pairs.find(text); whole != pairs.end()) return whole->second;
  std::vector<std::string> words = split_at(text, ' ');
  for (std::string& word : words) {
    const size_t length = word.size() - (word.ends_with(',') ? 1 : 0);
    if (const auto found = pairs.find(word.substr(0, length)); found != pairs.end())
      word.replace(0, length, found->second);
  }
  return fmt::to_string(fmt::join(words, " "));
}

}  // namespace dramlens::report
