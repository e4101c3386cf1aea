// The folder of one `dramlens run`, from the check that it can be written to the report.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "cli/run_child.h"
#include "config/job/job.h"
#include "config/options/settings.h"
#include "config/output/run_members.h"

namespace dramlens::cli {

class RunFolder {
 public:
  // With a job, every rank has a `dramlens run` of its own, and they share the folder. Throws OutputError.
  RunFolder(const std::filesystem::path& output, std::optional<config::Job> job);

  std::string run_name() const { return m_path.filename(); }
  config::RunMembers members() const;

  // Writes the report or says why there is none, unless another rank will. Throws if the report cannot be made.
  void finish(const Outcome& outcome, const config::Settings& settings, bool ranks_may_be_remote) const;

 private:
  void leave() const;
  bool is_last_to_leave() const;
  void remove_traces() const;

  std::optional<config::Job> m_job;
  std::filesystem::path m_path;
  bool m_output_existed = false;
};

}  // namespace dramlens::cli
