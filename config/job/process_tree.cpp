#include "config/job/process_tree.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <ctime>

#include "base/text.h"

namespace dramlens::config {
namespace {

std::string read_proc(pid_t pid, const char* file) {
  return read_small_file(fmt::format("/proc/{}/{}", pid, file));
}

std::optional<ProcessEntry> read_entry(pid_t pid) {
  const std::string stat = read_proc(pid, "stat");
  const size_t open = stat.find('(');
  const size_t close = stat.rfind(") ");
  if (open == std::string::npos || close == std::string::npos) return std::nullopt;
  // After the name, proc(5) lists state, parent, group and session, and the start time in twentieth place.
  const std::vector<std::string> fields = split_at(stat.substr(close + 2), ' ');
  if (fields.size() < 20) return std::nullopt;
  return ProcessEntry{.pid = pid,
                      .parent = parse_number<pid_t>(fields[1]).value_or(0),
                      .group = parse_number<pid_t>(fields[2]).value_or(0),
                      .session = parse_number<pid_t>(fields[3]).value_or(0),
                      .start_ticks = parse_number<uint64_t>(fields[19]).value_or(0),
                      .ended = fields[0] == "Z",
                      .name = stat.substr(open + 1, close - open - 1)};
}

std::time_t boot_time() {
  constexpr std::string_view key = "btime ";
  for (const std::string& line : split_at(read_small_file("/proc/stat"), '\n')) {
    if (line.starts_with(key)) return parse_number<std::time_t>(line.substr(key.size())).value_or(0);
  }
  return 0;
}

}  // namespace

std::string read_small_file(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  std::string text;
  std::array<char, 4096> block{};
  for (;;) {
    const ssize_t count = read(file, block.data(), block.size());
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) break;
    text.append(block.data(), count);
  }
  close(file);
  return text;
}

std::vector<std::string> ProcessEntry::arguments() const {
  std::vector<std::string> words = split_at(read_proc(pid, "cmdline"), '\0');
  if (words.back().empty()) words.pop_back();
  return words;
}

std::string ProcessEntry::initial_value(const std::string& variable) const {
  const std::string prefix = variable + "=";
  for (const std::string& entry : split_at(read_proc(pid, "environ"), '\0')) {
    if (entry.starts_with(prefix)) return entry.substr(prefix.size());
  }
  return {};
}

bool ProcessEntry::has_loaded(const std::string& library) const {
  return read_proc(pid, "maps").find(library) != std::string::npos;
}

std::string ProcessEntry::unique_name() const {
  const std::time_t start = boot_time() + static_cast<std::time_t>(start_ticks) / sysconf(_SC_CLK_TCK);
  std::tm parts{};
  std::array<char, 32> date{};
  std::strftime(date.data(), date.size(), "%Y%m%d-%H%M%S", gmtime_r(&start, &parts));
  const std::string boot = read_small_file("/proc/sys/kernel/random/boot_id");
  return fmt::format("{}-{}", date.data(), short_hash(fmt::format("{} {} {} {}", host_name(), boot, pid, start_ticks)));
}

std::vector<ProcessEntry> lineage() {
  constexpr size_t max_depth = 256;
  std::vector<ProcessEntry> line{read_entry(getpid()).value_or(ProcessEntry{.pid = getpid()})};
  while (line.size() < max_depth) {
    auto parent = read_entry(line.back().parent);
    if (!parent) break;
    line.push_back(std::move(*parent));
  }
  return line;
}

std::string host_name() {
  std::array<char, 256> name{};
  return gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "unknown";
}

std::string process_address() {
  return fmt::format("{}.{}", file_name_part(host_name()), getpid());
}

bool has_ended(const std::string& address) {
  const size_t dot = address.rfind('.');
  if (dot == std::string::npos || address.substr(0, dot) != file_name_part(host_name())) return false;
  const auto pid = parse_number<pid_t>(address.substr(dot + 1));
  if (!pid || *pid <= 0) return false;
  if (const auto entry = read_entry(*pid)) return entry->ended;
  return kill(*pid, 0) != 0 && errno == ESRCH;
}

}  // namespace dramlens::config
