// The machines here are synthetic.
#include "doctor/checks.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "collectors/machine/gpu_access.h"
#include "doctor/child.h"
#include "doctor/print.h"
#include "doctor/self_test.h"

namespace dramlens::doctor {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

SelfTest self_test_off_by(double error) {
  return {.figures = {{"DRAM reads", 1e6, 1e6 * (1 + error)}}, .noise_bytes = 512};
}

MachineFacts healthy_machine() {
  return {.host = {.driver_version = "580.65.06", .counters_restricted = false},
          .software = {.driver_cuda_version = 13000, .toolkit_version = 13000, .cupti_api_version = 130000},
          .gpus = {{.device = {.name = "GPU", .compute_major = 9}, .mig = false, .vgpu = false, .display = false}},
          .self_tests = {self_test_off_by(0.001)}};
}

MachineFacts untested_machine() {
  MachineFacts facts = healthy_machine();
  facts.self_tests.clear();
  return facts;
}

Check expect_check(const MachineFacts& facts, const std::string& id, Status status) {
  const Diagnosis diagnosis = diagnose(facts);
  Check check = diagnosis.checks.at(std::ranges::find(diagnosis.checks, id, &Check::id) - diagnosis.checks.begin());
  EXPECT_EQ(check.status, status) << check.text;
  EXPECT_EQ(diagnosis.can_profile, status != Status::failed);
  EXPECT_EQ(check.remedy.empty(), status == Status::ok || status == Status::unknown) << id;
  return check;
}

TEST(Checks, AllPassOnAHealthyMachine) {
  const Diagnosis diagnosis = diagnose(healthy_machine());
  EXPECT_THAT(diagnosis.checks, testing::Each(testing::Field(&Check::status, Status::ok)));
  EXPECT_THAT(diagnosis_text(diagnosis), HasSubstr("Profiling works."));
  EXPECT_THAT(diagnosis_text(diagnose(untested_machine())), testing::Not(HasSubstr("Profiling works.")));
}

TEST(Checks, AnOldDriverOrGpuFails) {
  MachineFacts facts = untested_machine();
  facts.software.driver_cuda_version = 12080;
  EXPECT_THAT(expect_check(facts, "driver", Status::failed).text, HasSubstr("needs CUDA 13.0"));
  facts = untested_machine();
  facts.gpus[0].device.compute_major = 6;
  EXPECT_THAT(expect_check(facts, "architecture", Status::failed).remedy, HasSubstr("dramlens import"));
}

TEST(Checks, PermissionFollowsTheSelfTestBeforeTheSetting) {
  MachineFacts facts = untested_machine();
  facts.host.counters_restricted = true;
  EXPECT_THAT(expect_check(facts, "permission", Status::failed).remedy,
              HasSubstr("NVreg_RestrictProfilingToAdminUsers"));
  facts.self_tests = {self_test_off_by(0)};
  expect_check(facts, "permission", Status::ok);
  facts.host.privileged = true;
  facts.self_tests = {{.notices = {{"no-permission", "refused"}}}};
  expect_check(facts, "permission", Status::failed);
}

TEST(Checks, DcgmFailsOnlyWhenTheCountersAreHeld) {
  MachineFacts facts = healthy_machine();
  facts.host.dcgm = {"7 nv-hostengine"};
  expect_check(facts, "dcgm", Status::warning);
  facts.self_tests = {{.notices = {{"counters-busy", "held"}}}};
  EXPECT_THAT(expect_check(facts, "dcgm", Status::failed).remedy, HasSubstr("dcgmi profile --pause"));
}

TEST(Checks, MpsFailsOnlyForItsClients) {
  MachineFacts facts = untested_machine();
  facts.host.mps = {"8 nvidia-cuda-mps"};
  expect_check(facts, "mps", Status::warning);
  facts.gpus[0].mps = true;
  expect_check(facts, "mps", Status::failed);
}

TEST(Checks, HazardsWarnAndAreUnknownWithoutNvml) {
  for (const auto& [id, fact] : {std::pair{"mig", &collectors::GpuFacts::mig},
                                 {"vgpu", &collectors::GpuFacts::vgpu},
                                 {"display", &collectors::GpuFacts::display}}) {
    MachineFacts facts = healthy_machine();
    facts.gpus[0].*fact = true;
    expect_check(facts, id, Status::warning);
    facts.gpus[0].*fact = std::nullopt;
    expect_check(facts, id, Status::unknown);
  }
}

TEST(Checks, TheSelfTestIsGradedByItsError) {
  MachineFacts facts = healthy_machine();
  for (const auto& [error, status] :
       {std::pair{-0.019, Status::ok}, {0.125, Status::warning}, {-1.0, Status::failed}}) {
    facts.self_tests = {self_test_off_by(error)};
    EXPECT_THAT(expect_check(facts, "self-test", status).text, HasSubstr("1,000,000 B expected"));
  }
}

TEST(SelfTest, AddsDeferredWritesAndGivesTheReasonForAMissingFigure) {
  report::Report report;
  report::KernelReport& kernel = report.kernels.emplace_back();
  kernel.name = collectors::self_test_kernel;
  kernel.cold.dram_read = {.value = 700, .noise = 64};
  kernel.cold.dram_write = {.value = 100};
  kernel.deferred_write = {.value = 200, .noise = 96};
  const SelfTest test = read_self_test(0, report);
  EXPECT_EQ(test.figures.at(1).measured, 300);
  EXPECT_EQ(test.noise_bytes, 96);

  kernel.deferred_write = {.missing = "no drain"};
  EXPECT_THAT(read_self_test(0, report).figures, testing::IsEmpty());
  EXPECT_EQ(read_self_test(0, report).problem, "no drain");
}

TEST(Child, IsKilledAtItsDeadlineAndItsOutputKept) {
  const ChildResult result = run_with_deadline({"/bin/sh", "-c", "echo $WORD; exec sleep 600"}, {{"WORD", "up"}}, 2s);
  EXPECT_EQ(result.output, "up\n");
  EXPECT_THAT(result.problem, HasSubstr("within 2 s"));
}

}  // namespace
}  // namespace dramlens::doctor
