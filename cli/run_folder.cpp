#include "cli/run_folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "base/messages.h"
#include "collectors/gpu_problem.h"
#include "config/job/identity.h"
#include "config/job/process_tree.h"
#include "config/output/output_folder.h"
#include "profile/profile_file.h"
#include "report/render/publish.h"

namespace dramlens::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* wrapper_members = ".wrappers";

// Writes about as much as the smallest profile.
std::error_code try_writing(const fs::path& folder) {
  const fs::path probe = folder / (".probe." + config::process_address());
  const int file = open(probe.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  if (file < 0) return {errno, std::generic_category()};
  const auto size_limit_action = std::signal(SIGXFSZ, SIG_IGN);
  const std::string block(4096, ' ');
  int cause = 0;
  for (int count = 0; count < 16 && cause == 0; ++count) {
    if (write(file, block.data(), block.size()) < 0) cause = errno;
  }
  // NFS reports a full disk only now.
  if (close(file) != 0 && cause == 0) cause = errno;
  std::signal(SIGXFSZ, size_limit_action);
  unlink(probe.c_str());
  return {cause, std::generic_category()};
}

bool is_complete(const fs::path& profile) {
  try {
    return read_process(profile).complete;
  } catch (const ProfileError&) {
    return false;
  }
}

std::string why_no_profile(const Outcome& outcome, const config::Settings& settings, bool ranks_may_be_remote) {
  if (outcome.signal != 0) {
    return fmt::format("a signal ({}) ended the program before any GPU work was recorded", strsignal(outcome.signal));
  }
  const char* who = settings.ranks.empty() ? "no process" : "no process among those that --ranks chose";
  if (ranks_may_be_remote) {
    return fmt::format(
        "{} used a GPU, or the ranks' hosts do not share dramlens and its output folder with this one. "
        "`dramlens doctor` checks a host, and `dramlens report` merges folders",
        who);
  }
  if (std::string problem = collectors::gpu_problem(); !problem.empty()) return problem;
  if (settings.duration_s) {
    return fmt::format(
        "{} used a GPU before --duration was over. It counts from the start of CUDA, or from the end of --delay", who);
  }
  return fmt::format("{} used a GPU. Check that the command runs a CUDA program", who);
}

}  // namespace

RunFolder::RunFolder(const fs::path& output, std::optional<config::Job> job) : m_job(std::move(job)) {
  const std::string own_name = config::lineage().front().unique_name();
  std::error_code error;
  m_output_existed = fs::exists(output, error);
  m_path = output / (m_job ? config::job_run_id(*m_job) : own_name);
  try {
    if (m_job) m_path = config::join_job_folder(m_path, wrapper_members, *m_job, own_name);
    members().enter();
    error = try_writing(m_path);
    if (error) leave();
  } catch (const fs::filesystem_error& failure) {
    error = failure.code();
  }
  if (!error) return;
  remove_traces();
  throw config::OutputError(output, error);
}

void RunFolder::remove_traces() const {
  // Only empty folders go.
  rmdir(m_path.c_str());
  if (!m_output_existed) rmdir(m_path.parent_path().c_str());
}

config::RunMembers RunFolder::members() const {
  return config::RunMembers(m_path / wrapper_members);
}

void RunFolder::leave() const {
  if (m_job) return members().leave();
  fs::remove_all(m_path / wrapper_members);
}

bool RunFolder::is_last_to_leave() const {
  try {
    leave();
    if (!m_job) return true;
    return members().is_deserted(m_job->size.value_or(0)) &&
           members().take_report_duty(config::profiles_in(m_path).size());
  } catch (const fs::filesystem_error& failure) {
    throw config::OutputError(m_path.parent_path(), failure.code());
  }
}

void RunFolder::finish(const Outcome& outcome, const config::Settings& settings, bool ranks_may_be_remote) const {
  if (!fs::exists(m_path))
    throw config::OutputError(m_path.string() + " was deleted during the run, so there is no report.");
  if (!is_last_to_leave()) return;
  const std::vector<fs::path> profiles = config::profiles_in(m_path);
  // When the disk fills up under the program, the library says so.
  const bool cut_short = profiles.empty() || !std::all_of(profiles.begin(), profiles.end(), is_complete);
  if (cut_short && outcome.signal == 0 && try_writing(m_path)) return;
  const bool prints_summary = !settings.quiet && !config::was_reported(m_path, profiles.size());
  if (!profiles.empty()) return report::publish_report(profiles, m_path.parent_path(), prints_summary);
  remove_traces();
  if (!outcome.started) return;
  const bool has_old_report = fs::exists(m_path.parent_path() / "report.html");
  tell(fmt::format("nothing was profiled: {}.{}", why_no_profile(outcome, settings, ranks_may_be_remote),
                   has_old_report ? " The report.html that is there is an earlier run's." : ""));
}

}  // namespace dramlens::cli
