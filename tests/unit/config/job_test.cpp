#include "config/job/job.h"

#include <gtest/gtest.h>

#include "tests/unit/config/scoped_environment.h"

namespace dramlens::config {
namespace {

std::optional<Job> job_from(std::initializer_list<std::string> variables) {
  const ScopedEnvironment environment(variables);
  return detect_job();
}

TEST(Job, ABatchScriptOrInteractiveShellIsNoRank) {
  EXPECT_FALSE(job_from({"SLURM_JOB_ID=5", "SLURM_PROCID=0", "SLURM_NTASKS=4"}));
  EXPECT_FALSE(job_from({"SLURM_JOB_ID=5", "SLURM_PROCID=0", "SLURM_STEP_ID=4294967290"}));
  EXPECT_FALSE(job_from({"SLURM_JOB_ID=5", "SLURM_PROCID=0", "SLURM_STEP_ID=0", "SLURM_PTY_PORT=4000"}));
}

TEST(Job, AStrayVariableIsNoRank) {
  EXPECT_FALSE(job_from({"RANK=3"}));
  EXPECT_FALSE(job_from({"OMPI_COMM_WORLD_RANK=first"}));
}

TEST(Job, TheStepsSizeCountsAndNotTheAllocations) {
  const auto job = job_from({"SLURM_JOB_ID=5", "SLURM_STEP_ID=2", "SLURM_PROCID=1", "SLURM_NTASKS=8",
                             "SLURM_STEP_NUM_TASKS=2", "PMIX_RANK=1", "PMI_RANK=1"});
  EXPECT_EQ(job->label, "slurm 5.2");
  EXPECT_EQ(job->size, 2);
}

TEST(Job, TheInnermostLauncherGivesTheRank) {
  EXPECT_EQ(job_from({"SLURM_STEP_ID=0", "SLURM_PROCID=1", "OMPI_COMM_WORLD_RANK=5"})->rank, 5);
  EXPECT_EQ(job_from({"OMPI_COMM_WORLD_RANK=1", "RANK=9", "LOCAL_RANK=1", "WORLD_SIZE=16"})->rank, 9);
}

TEST(Job, OpenMpiRanksAgreeThoughOnlyRemoteOnesAreInAStep) {
  const auto local = job_from({"OMPI_COMM_WORLD_RANK=0", "PMIX_NAMESPACE=n", "SLURM_JOB_ID=5"});
  const auto remote = job_from({"OMPI_COMM_WORLD_RANK=1", "PMIX_NAMESPACE=n", "SLURM_JOB_ID=5", "SLURM_STEP_ID=0"});
  EXPECT_EQ(local->key, remote->key);
}

TEST(Job, ARequeuedJobIsAnotherRun) {
  EXPECT_NE(job_from({"SLURM_JOB_ID=5", "SLURM_STEP_ID=0", "SLURM_PROCID=0"})->key,
            job_from({"SLURM_JOB_ID=5", "SLURM_STEP_ID=0", "SLURM_PROCID=0", "SLURM_RESTART_COUNT=1"})->key);
}

}  // namespace
}  // namespace dramlens::config
