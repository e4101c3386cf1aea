// What a launcher (mpirun, srun, torchrun) tells its processes.
#pragma once

#include <optional>
#include <string>

namespace dramlens::config {

struct Job {
  std::string label;  // for people: "slurm 4711.0"
  int rank = 0;
  std::optional<int> size;
  std::string rank_variable;

  // The same in every rank, and fit for a folder's name. Empty when all ranks are on this host and the launcher has
  // no name for the job: the process tree then tells who belongs to it.
  std::string key;
  bool key_may_recur = false;  // in a later job
};

// Launchers nest, so this is the innermost: torchrun, then MPI, then the scheduler.
std::optional<Job> detect_job();

}  // namespace dramlens::config
