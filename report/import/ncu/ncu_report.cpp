#include "report/import/ncu/ncu_report.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <memory>

#include "base/helper_command.h"
#include "base/text.h"
#include "report/import/input_text.h"

namespace dramlens::report {
namespace {

namespace fs = std::filesystem;

bool is_ncu_report(const fs::path& file) {
  std::error_code unreadable;
  if (!fs::is_regular_file(file, unreadable)) return false;  // what is read from a pipe is gone
  std::array<char, 4> magic{};
  std::ifstream stream(file, std::ios::binary);
  stream.read(magic.data(), magic.size());
  return stream &&
         (std::string_view(magic.data(), magic.size()) == ncu_report_magic || file.extension() == ".ncu-repz");
}

fs::path find_ncu() {
  std::vector<std::string> folders = split_at(environment_value("PATH"), ':');
  const std::string toolkit = environment_value("CUDA_HOME");
  folders.push_back((toolkit.empty() ? "/usr/local/cuda" : toolkit) + "/bin");
  for (const fs::path folder : folders) {
    if (!folder.empty() && access((folder / "ncu").c_str(), X_OK) == 0) return folder / "ncu";
  }
  throw InputError(
      "this is ncu's binary report, which only ncu can read, and there is no ncu on PATH. Install Nsight Compute (it "
      "needs no GPU), or import what this prints elsewhere: ncu --import FILE --csv --page raw --print-units base");
}

std::string printed_by(const fs::path& ncu, const fs::path& file, const char* page) {
  const std::unique_ptr<FILE, int (*)(FILE*)> output(std::tmpfile(), std::fclose);
  if (!output) throw InputError(fmt::format("cannot create a temporary file: {}", std::strerror(errno)));
  const int descriptor = fileno(output.get());
  const HelperCommand command({ncu, "--import", fs::absolute(file), "--csv", "--page", page, "--print-units", "base"},
                              {{"LC_ALL", "C"}}, descriptor);
  const int status = command.run_unseen();
  std::string text = read_input(fmt::format("/proc/self/fd/{}", descriptor));
  if (status == 0) return text;
  std::string_view lines = std::string_view(text).substr(0, text.find_last_not_of('\n') + 1);
  lines.remove_prefix(lines.rfind('\n') + 1);
  throw InputError(
      fmt::format("{} could not read this report. It needs to be as new as the ncu that wrote it, and the "
                  "file to be whole. Its last line: {:?}",
                  ncu.string(), lines.substr(0, 300)));
}

// The session page has the command line that made the report.
bool was_flushed(std::string session) {
  std::ranges::replace(session, '=', ' ');
  const std::vector<std::string_view> words = words_of(session);
  const auto option = std::ranges::find(words, "--cache-control");
  return option == words.end() || option + 1 == words.end() || !option[1].starts_with("none");
}

}  // namespace

std::optional<ConvertedReport> convert_ncu_report(const fs::path& file) {
  if (!is_ncu_report(file)) return std::nullopt;
  const fs::path ncu = find_ncu();
  return ConvertedReport{printed_by(ncu, file, "raw"), was_flushed(printed_by(ncu, file, "session"))};
}

}  // namespace dramlens::report
