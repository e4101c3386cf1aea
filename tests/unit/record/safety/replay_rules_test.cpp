#include "record/safety/replay_rules.h"

#include <gmock/gmock.h>

namespace dramlens::record {
namespace {

using testing::HasSubstr;

class ReplayRules : public testing::Test {
 protected:
  ReplayRules() {
    program.contexts[0] = 1;
    allocate(MemoryKind::device, &context);
  }

  void allocate(MemoryKind kind, const void* owner) { program.memory.add({{next += 4096, 4096}, kind, 0, owner}); }
  std::string obstacle(ProcessFacts process = {}) const { return obstacle_in_program(program, 0, process); }

  const int context = 0;
  uint64_t next = 0;
  Recorder recorder{[](const std::string&) {}};
  TensorMap tensors{recorder};
  ProgramState program{MemoryMap(tensors)};
};

TEST_F(ReplayRules, MemoryThatOthersCanChangeForbidsItWhileItLasts) {
  for (const auto& [kind, word] :
       {std::pair(MemoryKind::managed, "managed"), std::pair(MemoryKind::shared_by_ipc, "IPC"),
        std::pair(MemoryKind::graph, "graph")}) {
    allocate(kind, &context);
    EXPECT_THAT(obstacle(), HasSubstr(word));
    program.memory.remove({next, 1});
    EXPECT_EQ(obstacle(), "");
  }
}

TEST_F(ReplayRules, ManagedVariablesNeedALoneThread) {
  EXPECT_EQ(obstacle({.has_other_threads = true}), "");
  allocate(MemoryKind::managed_variable, &context);
  EXPECT_EQ(obstacle(), "");
  EXPECT_THAT(obstacle({.has_other_threads = true}), HasSubstr("__managed__"));
}

TEST_F(ReplayRules, PoolsNeedALoneContext) {
  program.contexts[0] = 2;
  EXPECT_EQ(obstacle(), "");
  allocate(MemoryKind::device, nullptr);
  EXPECT_THAT(obstacle(), HasSubstr("another context"));
}

TEST_F(ReplayRules, TheFirstHazardStays) {
  EXPECT_THAT(obstacle({.has_direct_access = true}), HasSubstr("RDMA"));
  program.surfaces = 1;
  EXPECT_THAT(obstacle(), HasSubstr("surface"));
  program.add_hazard("first");
  program.add_hazard("second");
  EXPECT_EQ(obstacle(), "first");
}

TEST_F(ReplayRules, CodeMustBeKnownAndSilent) {
  EXPECT_EQ(obstacle_in_code(KernelCode(), false), "");
  EXPECT_THAT(obstacle_in_code(std::nullopt, false), HasSubstr("inspected"));
  EXPECT_THAT(obstacle_in_code(KernelCode{.prints = true}, false), HasSubstr("printf"));
  EXPECT_THAT(obstacle_in_code(KernelCode{.launches_kernels = true}, false), HasSubstr("launches"));
  EXPECT_THAT(obstacle_in_code(KernelCode(), true), HasSubstr("variable"));
}

TEST_F(ReplayRules, ArgumentsMustPointIntoTheSnapshot) {
  const ReplayPlace here{0, &context};
  EXPECT_EQ(obstacle_in_argument({.context = &context}, here), "");
  EXPECT_EQ(obstacle_in_argument({.device = 0}, here), "");
  EXPECT_THAT(obstacle_in_argument({.device = 1}, here), HasSubstr("peer"));
  EXPECT_THAT(obstacle_in_argument({.context = &next}, here), HasSubstr("another context"));
  EXPECT_THAT(obstacle_in_argument({.kind = MemoryKind::host}, here), HasSubstr("host"));
  EXPECT_THAT(obstacle_in_argument(UntrackedAddress::device_memory), HasSubstr("does not track"));
  EXPECT_EQ(obstacle_in_argument(UntrackedAddress::nothing), "");
}

}  // namespace
}  // namespace dramlens::record
