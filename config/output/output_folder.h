// Where a process's profile goes, and who writes the run's report.
//   OUTPUT/report.html                      of the latest run
//   OUTPUT/RUN/[rankN.]HOST.PID.dramlens    one folder for each run, one file for each process
#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>
#include <system_error>
#include <vector>

#include "config/job/job.h"
#include "profile/profile.h"

namespace dramlens::config {

// The message names the folder, the cause and the remedy.
struct OutputError : std::runtime_error {
  using std::runtime_error::runtime_error;
  OutputError(const std::filesystem::path& folder, std::error_code cause);
};

// Creates the folder that `output` names and returns an unused path in it for this process's profile.
// An earlier run's files are neither destroyed nor mixed with this run's.
std::filesystem::path claim_profile_path(const std::string& output, const Process& process);

enum class Ending { process_exit, duration_over };

// Call when this process's profile is closed. Returns the run's profiles if this process should now write
// report.html into report_folder(), and nothing if `dramlens run` or a later rank will.
std::vector<std::filesystem::path> profiles_to_report(const std::filesystem::path& own_profile, const Process& process,
                                                      Ending ending = Ending::process_exit);

// Where report.html goes for a path from claim_profile_path.
std::filesystem::path report_folder(const std::filesystem::path& own_profile);

// The profiles of the latest run in a folder; a path to a profile stands for itself. Throws if there are none.
std::vector<std::filesystem::path> find_profiles(const std::filesystem::path& folder_or_file);

// The profiles directly in a folder, sorted by name.
std::vector<std::filesystem::path> profiles_in(const std::filesystem::path& folder);

// Whether a process has reported on these profiles of a run already, as one does when --duration is over.
bool was_reported(const std::filesystem::path& run_folder, size_t profile_count);

// Becomes a member in the first of the folders RUN, RUN-2, RUN-3... where no other `origin` has this rank's seat.
std::filesystem::path join_job_folder(const std::filesystem::path& run_folder, const char* members_name, const Job& job,
                                      const std::string& origin);

}  // namespace dramlens::config
