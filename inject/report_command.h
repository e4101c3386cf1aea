// The report is made by the `dramlens` command, so that none of its code runs in the program's process.
#pragma once

#include <filesystem>

namespace dramlens::inject {

class ReportCommand {
 public:
  // Finds the command now: a relative path to the library may lead elsewhere later.
  ReportCommand();

  // Reports on the run that `own_profile` is part of, and waits for that. If it cannot, it prints what to type.
  void run(const std::filesystem::path& own_profile, bool quiet) const;

 private:
  std::filesystem::path m_command;
};

}  // namespace dramlens::inject
