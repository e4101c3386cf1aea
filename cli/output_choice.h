// --format and -o, as report, diff and check share them.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "report/render/text_layout.h"

namespace CLI {
class App;
}

namespace dramlens::cli {

// Throws if writing `output` would replace one of `inputs`, under whatever name or link. "-" is the standard stream.
void refuse_to_overwrite(const std::filesystem::path& output, const std::vector<std::filesystem::path>& inputs);

class OutputChoice {
 public:
  // The first format is the default. This object must live as long as `command`.
  void add_options(CLI::App& command, std::vector<std::string> formats, const std::string& default_file);

  // --format, else what the extension of -o suggests, else the default.
  [[nodiscard]] std::string format() const { return format_or(m_formats.front()); }
  [[nodiscard]] std::string format_or(const std::string& fallback) const;

  [[nodiscard]] std::string file_or(const std::string& fallback) const { return m_file.empty() ? fallback : m_file; }

  // Colour and width for text that goes to file_or("-").
  [[nodiscard]] report::TextStyle style() const;

 private:
  std::vector<std::string> m_formats;
  std::string m_format;
  std::string m_file;
};

}  // namespace dramlens::cli
