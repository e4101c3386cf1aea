#include "config/job/job.h"

#include <algorithm>
#include <cstdint>
#include <initializer_list>

#include "base/text.h"
#include "config/job/process_tree.h"

namespace dramlens::config {
namespace {

using Variables = std::initializer_list<const char*>;

bool is_set(const char* variable) {
  return !environment_value(variable).empty();
}

std::optional<int> first_number(Variables variables) {
  for (const char* variable : variables) {
    const auto number = parse_number<int>(environment_value(variable));
    if (number && *number >= 0) return number;
  }
  return std::nullopt;
}

// The scheduler's allocation is part of every key, since it tells jobs apart that otherwise look alike.
std::string make_key(const std::string& prefix, Variables variables, std::string facts = {}) {
  for (const Variables list : {variables, {"SLURM_JOB_ID", "SLURM_RESTART_COUNT", "PBS_JOBID", "LSB_JOBID"}}) {
    for (const char* variable : list) facts.append("\n").append(environment_value(variable));
  }
  return file_name_part(prefix) + "-" + short_hash(facts);
}

std::optional<Job> job_with_rank(const char* launcher, Variables rank_variables, Variables size_variables) {
  for (const char* variable : rank_variables) {
    const auto rank = first_number({variable});
    if (!rank) continue;
    Job job{.label = launcher, .rank = *rank, .size = first_number(size_variables), .rank_variable = variable};
    if (job.size && *job.size <= job.rank) job.size.reset();
    return job;
  }
  return std::nullopt;
}

void name_after(Job& job, const char* variable) {
  if (is_set(variable)) job.label.append(" ").append(environment_value(variable));
}

std::optional<Job> slurm_step() {
  // A batch script and an interactive shell also have SLURM_PROCID, but are no rank of anything.
  constexpr uint32_t first_special_step = 0xfffffff0;
  const auto step = parse_number<uint32_t>(environment_value("SLURM_STEP_ID"));
  if (!step || *step >= first_special_step || is_set("SLURM_PTY_PORT")) return std::nullopt;
  auto job = job_with_rank("slurm", {"SLURM_PROCID"}, {"SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"});
  if (!job) return job;
  const std::string id = environment_value("SLURM_JOB_ID") + "." + std::to_string(*step);
  job->label += " " + id;
  job->key = make_key("slurm-" + id, {"SLURM_CLUSTER_NAME", "SLURM_SRUN_COMM_PORT"});
  return job;
}

std::optional<Job> named_job(const char* launcher, const char* rank, const char* size, const char* id) {
  auto job = job_with_rank(launcher, {rank}, {size});
  if (!job || !is_set(id)) return std::nullopt;
  name_after(*job, id);
  job->key = make_key(launcher, {id});
  return job;
}

std::optional<Job> scheduler_job() {
  if (auto job = named_job("flux", "FLUX_TASK_RANK", "FLUX_JOB_SIZE", "FLUX_JOB_ID")) return job;
  if (auto job = named_job("pals", "PALS_RANKID", "PMI_SIZE", "PALS_APID")) return job;
  return slurm_step();
}

std::optional<Job> open_mpi_job() {
  auto job = job_with_rank("openmpi", {"OMPI_COMM_WORLD_RANK"}, {"OMPI_COMM_WORLD_SIZE"});
  if (!job) return job;
  name_after(*job, "PMIX_NAMESPACE");
  // Open MPI 4 has only 16 bits that differ between namespaces, but draws the transport key at random.
  job->key = make_key("openmpi", {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"});
  job->key_may_recur = !is_set("OMPI_MCA_orte_precondition_transports");
  return job;
}

// MPICH's mpiexec names its job nowhere in the environment, but tells each host's proxy where to call back.
std::string hydra_address() {
  for (const ProcessEntry& process : lineage()) {
    if (process.name != "hydra_pmi_proxy") continue;
    const std::vector<std::string> words = process.arguments();
    const auto flag = std::find(words.begin(), words.end(), "--control-port");
    if (words.end() - flag > 1) return *(flag + 1);
  }
  return {};
}

std::optional<Job> hydra_job() {
  if (!is_set("MPI_LOCALNRANKS") && !is_set("I_MPI_HYDRA_UUID")) return std::nullopt;
  auto job = job_with_rank("mpich", {"PMI_RANK", "PMI_ID"}, {"PMI_SIZE"});
  if (!job) return job;
  if (is_set("I_MPI_HYDRA_UUID")) {
    job->label = "intelmpi";
    name_after(*job, "I_MPI_HYDRA_UUID");
    job->key = make_key("intelmpi", {"I_MPI_HYDRA_UUID"});
  } else if (job->size != first_number({"MPI_LOCALNRANKS"})) {
    job->key = make_key("mpich", {"PMI_SIZE"}, hydra_address());
    job->key_may_recur = true;
  }
  return job;
}

// srun sets these variables too, so they count only when no scheduler claims the process.
std::optional<Job> other_mpi_job() {
  auto job =
      job_with_rank("mpi", {"PMIX_RANK", "MV2_COMM_WORLD_RANK", "PMI_RANK"}, {"MV2_COMM_WORLD_SIZE", "PMI_SIZE"});
  if (!job) return job;
  name_after(*job, "PMIX_NAMESPACE");
  job->key = make_key("mpi", {"PMIX_NAMESPACE", "MPIRUN_ID", "PMI_JOBID", "PMI_SIZE"});
  job->key_may_recur = true;
  return job;
}

std::optional<Job> cluster_job() {
  for (auto* detect : {open_mpi_job, hydra_job, scheduler_job, other_mpi_job}) {
    if (auto job = detect()) return job;
  }
  return std::nullopt;
}

std::optional<Job> torch_job(const std::optional<Job>& outer) {
  if (!is_set("WORLD_SIZE") || !(is_set("LOCAL_RANK") || is_set("MASTER_ADDR"))) return std::nullopt;
  auto job = job_with_rank("torchrun", {"RANK"}, {"WORLD_SIZE"});
  if (!job) return job;
  const std::string master = environment_value("MASTER_ADDR");
  const bool on_one_host =
      job->size == first_number({"LOCAL_WORLD_SIZE"}) || master == "localhost" || master == "127.0.0.1";
  if (outer) job->label += " in " + outer->label;
  if (outer && outer->size != 1) {
    job->key = outer->key;
    job->key_may_recur = outer->key_may_recur;
    if (job->key.empty()) job->rank_variable = outer->rank_variable;
  } else if (!on_one_host) {
    job->key = make_key("torchrun", {"TORCHELASTIC_RUN_ID", "MASTER_ADDR", "MASTER_PORT", "WORLD_SIZE"});
    job->key_may_recur = true;
  }
  return job;
}

}  // namespace

std::optional<Job> detect_job() {
  auto outer = cluster_job();
  if (auto job = torch_job(outer)) return job;
  return outer;
}

}  // namespace dramlens::config
