// The profiled program as a child that gets the signals, and leaves the status, that it would without a parent between.
#pragma once

#include <string>
#include <vector>

namespace dramlens::cli {

struct Outcome {
  bool started = true;  // if not, the user has been told why
  int exit_code = 0;
  int signal = 0;  // that killed the program
};

// Signals stay blocked afterwards, so that a launcher's SIGTERM does not cut the report short.
Outcome run_child(const std::vector<std::string>& command);

// Returns the program's exit code, or dies of its signal.
int pass_on(const Outcome& outcome);

// Becomes the program. Returns, with a shell's status for that, only if it cannot be started.
int become(const std::vector<std::string>& command);

}  // namespace dramlens::cli
