#include "cli/output_choice.h"

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include "base/text.h"

namespace dramlens::cli {
namespace {

std::string format_of_extension(const std::string& file) {
  const std::string extension = lower_case(std::filesystem::path(file).extension().string());
  if (extension == ".txt") return "text";
  if (extension == ".htm") return "html";
  return extension.empty() ? "" : extension.substr(1);
}

}  // namespace

void refuse_to_overwrite(const std::filesystem::path& output, const std::vector<std::filesystem::path>& inputs) {
  std::error_code missing;
  if (output == "-" || !std::filesystem::is_regular_file(output, missing)) return;
  for (const std::filesystem::path& input : inputs) {
    if (!std::filesystem::equivalent(output, input == "-" ? "/dev/stdin" : input, missing)) continue;
    throw std::runtime_error(output.string() +
                             " is an input of this command, and would be overwritten. Choose another place with -o.");
  }
}

void OutputChoice::add_options(CLI::App& command, std::vector<std::string> formats, const std::string& default_file) {
  m_formats = std::move(formats);
  command.add_option("--format", m_format, "By default, that of -o's extension, or " + m_formats.front())
      ->check(CLI::IsMember(m_formats));
  command.add_option("-o,--output", m_file, "Where to write; - is standard output. By default, " + default_file)
      ->type_name("FILE");
}

std::string OutputChoice::format_or(const std::string& fallback) const {
  if (!m_format.empty()) return m_format;
  const auto suggested = std::ranges::find(m_formats, format_of_extension(m_file));
  return suggested != m_formats.end() ? *suggested : fallback;
}

report::TextStyle OutputChoice::style() const {
  return file_or("-") == "-" ? report::style_for(STDOUT_FILENO) : report::TextStyle{};
}

}  // namespace dramlens::cli
