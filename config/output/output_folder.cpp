#include "config/output/output_folder.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <optional>
#include <utility>

#include "base/text.h"
#include "config/job/identity.h"
#include "config/job/process_tree.h"
#include "config/options/output_pattern.h"
#include "config/output/run_members.h"
#include "profile/profile_file.h"

namespace dramlens::config {
namespace {

namespace fs = std::filesystem;

constexpr const char* process_members = ".processes";

fs::path numbered(const fs::path& path, int number) {
  return number == 1 ? path : fs::path(fmt::format("{}-{}", path.string(), number));
}

fs::path join_run(const fs::path& output, const Process& process) {
  fs::path folder =
      output / (process.run_id.empty() ? lineage().front().unique_name() : file_name_part(process.run_id));
  const std::optional<Job> job = process.rank ? detect_job() : std::nullopt;
  const bool name_is_unique = !job || job->size == 1 || process.run_id == environment_value(run_variable) ||
                              (!job->key.empty() && !job->key_may_recur);
  if (!name_is_unique) return join_job_folder(folder, process_members, *job, rank_origin(*job));
  const RunMembers members(folder / process_members);
  members.enter();
  if (process.rank) members.take_seat(*process.rank, "any");
  return folder;
}

size_t expected_ranks(const Process& process) {
  const int size = process.world_size.value_or(0);
  if (process.profiled_ranks.empty()) return size;
  return std::count_if(process.profiled_ranks.begin(), process.profiled_ranks.end(),
                       [size](int rank) { return rank < size; });
}

// Copying a folder changes the files' times, so those count only when no profile tells when it began.
std::pair<int64_t, fs::file_time_type> start_of_run(const std::vector<fs::path>& profiles) {
  std::error_code ignored;
  const fs::file_time_type written = fs::last_write_time(profiles.front(), ignored);
  for (const fs::path& profile : profiles) {
    try {
      return {read_process(profile).start_unix_ns, written};
    } catch (const ProfileError&) {
      continue;
    }
  }
  // A damaged latest run must give an error, and not the report of the run before.
  return {std::chrono::nanoseconds(std::chrono::file_clock::to_sys(written).time_since_epoch()).count(), written};
}

}  // namespace

OutputError::OutputError(const fs::path& folder, std::error_code cause)
    : std::runtime_error(fmt::format(
          "cannot write to {}: {}. {} another folder with -o or DRAMLENS_OUTPUT.", folder.string(), cause.message(),
          cause.value() == ENOSPC || cause.value() == EDQUOT ? "Free some space, or choose" : "Choose")) {}

fs::path join_job_folder(const fs::path& run_folder, const char* members_name, const Job& job,
                         const std::string& origin) {
  for (int number = 1;; ++number) {
    // An earlier job of this name may have left seats empty.
    if (job.key_may_recur && fs::exists(numbered(run_folder, number + 1))) continue;
    fs::path folder = numbered(run_folder, number);
    const RunMembers members(folder / members_name);
    // Even a brief visit could make that run's last rank leave its report to us.
    if (members.seat_is_anothers(job.rank, origin)) continue;
    // First, so that whoever counts this seat also sees that its holder is present.
    members.enter();
    if (members.take_seat(job.rank, origin)) return folder;
    members.leave();
  }
}

fs::path claim_profile_path(const std::string& output, const Process& process) {
  const fs::path expanded = expand_output_pattern(output);
  try {
    const std::string rank = process.rank ? fmt::format("rank{}.", *process.rank) : "";
    const fs::path stem = join_run(fs::absolute(expanded), process) / (rank + process_address());
    // exec keeps the pid, and a long run may see a pid twice.
    for (int number = 1;; ++number) {
      fs::path file = numbered(stem, number) += profile_extension;
      if (!fs::exists(file)) return file;
    }
  } catch (const fs::filesystem_error& error) {
    throw OutputError(expanded, error.code());
  }
}

std::vector<fs::path> profiles_to_report(const fs::path& own_profile, const Process& process, Ending ending) {
  const fs::path folder = own_profile.parent_path();
  try {
    const RunMembers members(folder / process_members);
    members.leave();
    if (ending == Ending::process_exit && is_wrapped()) return {};
    if (!members.is_deserted(expected_ranks(process))) return {};
    std::vector<fs::path> profiles = profiles_in(folder);
    if (!members.take_report_duty(profiles.size())) return {};
    return profiles;
  } catch (const fs::filesystem_error& error) {
    throw OutputError(report_folder(own_profile), error.code());
  }
}

bool was_reported(const fs::path& run_folder, size_t profile_count) {
  return RunMembers(run_folder / process_members).is_report_duty_taken(profile_count);
}

fs::path report_folder(const fs::path& own_profile) {
  return own_profile.parent_path().parent_path();
}

std::vector<fs::path> profiles_in(const fs::path& folder) {
  std::vector<fs::path> profiles;
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
    if (entry.path().extension() == profile_extension && entry.is_regular_file(unreadable)) profiles.push_back(entry);
  }
  std::sort(profiles.begin(), profiles.end());
  return profiles;
}

std::vector<fs::path> find_profiles(const fs::path& folder_or_file) {
  std::error_code error;
  if (fs::is_regular_file(folder_or_file, error)) return {folder_or_file};
  const fs::directory_iterator entries(folder_or_file, error);
  if (error) throw OutputError(fmt::format("cannot read {}: {}", folder_or_file.string(), error.message()));

  std::vector<std::vector<fs::path>> runs{profiles_in(folder_or_file)};
  for (const fs::directory_entry& entry : entries) {
    if (entry.is_directory(error)) runs.push_back(profiles_in(entry));
  }
  std::erase_if(runs, [](const auto& profiles) { return profiles.empty(); });
  if (runs.empty()) {
    throw OutputError(fmt::format("{} holds no profile (*{}). Name the output folder of `dramlens run` or `import`.",
                                  folder_or_file.string(), profile_extension));
  }
  if (runs.size() == 1) return runs.front();
  std::vector<std::pair<int64_t, fs::file_time_type>> starts(runs.size());
  std::transform(runs.begin(), runs.end(), starts.begin(), start_of_run);
  return runs[std::max_element(starts.begin(), starts.end()) - starts.begin()];
}

}  // namespace dramlens::config
