// Which process of which job this is, from the launcher's variables.
#pragma once

#include <optional>
#include <string>

#include "config/job/job.h"
#include "profile/profile.h"

namespace dramlens::config {

// `dramlens run` tells its descendants the run's name, and the path of its own entry among the run's members.
constexpr const char* run_variable = "DRAMLENS_INTERNAL_RUN";
constexpr const char* wrapper_variable = "DRAMLENS_INTERNAL_WRAPPER";

// Fills tool_version, run_id, job, host, pid, rank, world_size, command and start_unix_ns.
Process identify_process();

// Whether a `dramlens run` waits for this process, and will then write the report or say why there is none.
bool is_wrapped();

// The name that all ranks of a job arrive at, each on its own.
std::string job_run_id(const Job& job);

// The unique name of the process that the launcher started for this rank.
std::string rank_origin(const Job& job);

}  // namespace dramlens::config
