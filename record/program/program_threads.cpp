#include "record/program/program_threads.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace dramlens::record {
namespace {

constexpr const char* tasks = "/proc/self/task/";

std::set<std::string> thread_ids() {
  std::set<std::string> ids;
  std::error_code ignored;
  for (const std::filesystem::path& task : std::filesystem::directory_iterator(tasks, ignored)) {
    ids.insert(task.filename());
  }
  return ids;
}

}  // namespace

void ProgramThreads::tools_may_start_threads() {
  tools_have_started_threads();
  m_before = thread_ids();
}

void ProgramThreads::tools_have_started_threads() {
  if (!m_before) return;
  std::ranges::set_difference(thread_ids(), *m_before, std::inserter(m_of_tools, m_of_tools.end()));
  m_before.reset();
}

bool ProgramThreads::has_others() const {
  const std::string own = std::to_string(syscall(SYS_gettid));
  const std::set<std::string> ids = thread_ids();
  return ids.empty() || std::ranges::any_of(ids, [&](const std::string& id) {
           std::string name;
           std::getline(std::ifstream(tasks + id + "/comm"), name);
           return id != own && !m_of_tools.contains(id) && !name.starts_with("cuda") && !name.starts_with("dramlens");
         });
}

}  // namespace dramlens::record
