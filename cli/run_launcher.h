// `dramlens run -- mpirun ...`: getting the variables through a launcher to ranks on other hosts.
#pragma once

#include <string>
#include <vector>

namespace dramlens::cli {

enum class Launcher {
  none,  // or one that needs no help
  open_mpi,
  hydra,
  deepspeed,
  srun,
  sbatch,  // returns before the job starts
};

Launcher recognize_launcher(const std::string& program);

// The command, changed so that every rank gets these variables of our environment. May also set the launcher's own.
std::vector<std::string> forward_variables(Launcher launcher, std::vector<std::string> command,
                                           const std::vector<std::string>& variables);

}  // namespace dramlens::cli
