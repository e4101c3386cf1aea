// What a snapshot leaves out costs no room, and no replay changes it.
#include <random>

#include "tests/unit/fuzz_rounds.h"
#include "tests/unit/record/study/simulated_program.h"

namespace dramlens::record {
namespace {

TEST(DormantMemory, MemoryThatNoWorkIsGivenNeedsNoRoomForACopy) {
  SimulatedProgram program;
  program.array(256 * SimulatedGpu::l2_bytes);
  program.gpu.conditions.spare_bytes = 128 * SimulatedGpu::l2_bytes;
  const AddressRange used_later = program.array(32 * SimulatedGpu::l2_bytes);
  program.launch(program.increment(program.array(1024), "small"));
  program.launch(program.increment(used_later));
  const report::Report report = program.report();
  for (const char* name : {"small", "increment"})
    EXPECT_EQ(only_kernel(report, name).study_method, "replay") << only_kernel(report, name).study_reason;
  EXPECT_EQ(program.words(used_later), SimulatedProgram::counting_from(1, used_later));
}

TEST(DormantMemory, AKernelThatHidesItsAddressesIsReplayedOnlyFromACopyOfAllMemory) {
  SimulatedProgram program;
  const AddressRange array = program.array(32 * SimulatedGpu::l2_bytes);
  SimulatedKernel hidden = program.increment(array);
  hidden.arguments.clear();
  program.launch(hidden);
  program.scheduler.settle();
  EXPECT_EQ(program.reruns(), 0);
  program.launch(hidden);
  EXPECT_EQ(only_kernel(program.report(), "increment").study_method, "replay");
  EXPECT_EQ(program.words(array), SimulatedProgram::counting_from(2, array));
}

TEST(DormantMemory, IsNotCopiedIntoTheRoomThatTheWaitingReplaysNeed) {
  constexpr uint64_t part = 17 * SimulatedGpu::l2_bytes;  // too large to be copied unasked
  for (const bool is_new : {false, true}) {
    SimulatedProgram program;
    const AddressRange old = program.array(2 * part);
    program.gpu.conditions.spare_bytes = (is_new ? 9 : 7) * part / 2;
    program.launch(program.increment(program.array(part)));
    program.launch(program.increment(is_new ? program.array(2 * part) : old, "later"));
    EXPECT_EQ(only_kernel(program.report(), "increment").study_method, "replay") << is_new;
  }
}

// Adds `amount` to the first word of `place`.
SimulatedKernel adding(SimulatedProgram& program, const std::string& name, AddressRange place, uint32_t amount) {
  return {name, {place}, [&program, place, amount] {
            SimulatedGpu::Sector sector = program.gpu.load(place.address);
            sector[0] += amount;
            program.gpu.store(place.address, sector);
          }};
}

void launch_many_kernels(SimulatedProgram& program) {
  for (const SimulatedKernel& kernel : program.many_light_kernels()) program.launch(kernel);
}

class InsideAHugeRegion : public testing::Test {
 protected:
  SimulatedKernel change(const std::string& name, uint32_t amount) { return adding(program, name, inside, amount); }

  void change_unprofiled(uint32_t amount) {
    SimulatedKernel kernel = change("unprofiled", amount);
    kernel.is_profiled = false;
    program.launch(kernel);
  }

  SimulatedProgram program;
  const AddressRange huge = program.array(2 * MemoryHistory::segment_bytes);
  const AddressRange inside{huge.address + huge.bytes / 2, huge.bytes / 2};
  const std::vector<uint32_t> first_words = program.words(huge);
};

TEST_F(InsideAHugeRegion, AnAddressNeedsNoRoomForACopyOfWhatItLeavesAlone) {
  program.gpu.conditions.spare_bytes = huge.bytes / 2;
  SimulatedKernel padded = program.increment(program.array(1024), "small");
  padded.arguments.push_back(inside);
  program.launch(padded);
  program.launch(change("reader", 0));
  const report::Report report = program.report();
  for (const char* name : {"small", "reader"})
    EXPECT_EQ(only_kernel(report, name).study_method, "replay") << only_kernel(report, name).study_reason;
  EXPECT_EQ(program.words(huge), first_words);
}

TEST_F(InsideAHugeRegion, ALargeProgramCopiesNothingThatItLeavesAlone) {
  launch_many_kernels(program);
  change_unprofiled(0);
  program.launch(change("reader", 0));
  EXPECT_LT(program.gpu.held_bytes(), huge.bytes / 2);
  EXPECT_EQ(only_kernel(program.report(), "reader").study_method, "replay");
}

TEST_F(InsideAHugeRegion, ASmallProgramsOnlyLaunchIsReplayed) {
  program.launch(change("up", 1));
  EXPECT_EQ(only_kernel(program.report(), "up").study_method, "replay");
  EXPECT_EQ(program.words(inside)[0], first_words[first_words.size() / 2] + 1);
}

TEST_F(InsideAHugeRegion, AKernelThatWritesWithNoRoomForACopyIsStudiedInPlace) {
  program.gpu.conditions.spare_bytes = huge.bytes / 2;
  program.launch(program.increment(program.array(1024), "earlier"));
  program.launch(change("up", 1), 40);
  const report::Report report = program.report();
  EXPECT_EQ(only_kernel(report, "earlier").study_method, "replay");
  EXPECT_EQ(only_kernel(report, "up").study_reason, "a snapshot of the program's memory does not fit on the device");
  EXPECT_EQ(program.words(inside)[0], first_words[first_words.size() / 2] + 40);
}

TEST_F(InsideAHugeRegion, AnAddressIsBelievedOnceItsLaunchHasWrittenThere) {
  launch_many_kernels(program);
  for (int step = 0; step < 2; ++step) {
    program.launch(change("up", 1));
    change_unprofiled(-1);
  }
  EXPECT_EQ(only_kernel(program.report(), "up").study_method, "replay");
  EXPECT_EQ(program.words(huge), first_words);
}

TEST_F(InsideAHugeRegion, NoLaunchIsReplayedOnOtherContentsThanItSaw) {
  launch_many_kernels(program);
  change_unprofiled(1);
  program.launch(change("down", -1));
  EXPECT_EQ(only_kernel(program.report(), "down").study_method, "replay");
  EXPECT_EQ(program.words(huge), first_words);
}

TEST_F(InsideAHugeRegion, AnAddressIsBelievedInAGraph) {
  launch_many_kernels(program);
  std::vector nodes{change("up", 1)};
  for (int i = 0; i < 20; ++i) nodes.push_back(change("idle " + std::to_string(i), 0));
  nodes.push_back(change("down", -1));
  program.launch(SimulatedProgram::graph(nodes));
  EXPECT_EQ(only_kernel(program.report(), "up").study_method, "replay");
  EXPECT_EQ(program.words(huge), first_words);
}

// Kernels read one word, change it, and often undo each other's changes.
void run_random_changes(unsigned seed) {
  std::mt19937 random(seed);
  SimulatedProgram program;
  const AddressRange huge = program.array(MemoryHistory::segment_bytes + 64);
  const AddressRange inside{huge.end() - 32, 32};
  std::vector<uint32_t> expected = program.words(inside);
  program.gpu.conditions.spare_bytes = huge.bytes / 2 + random() % 4 * huge.bytes;
  if (random() % 2 != 0) launch_many_kernels(program);
  for (int step = 0; step < 8; ++step) {
    const auto amount = static_cast<uint32_t>(random() % 3 - 1);
    SimulatedKernel kernel = adding(program, "step " + std::to_string(step), inside, amount);
    if (random() % 8 == 0) kernel.arguments = {huge};
    kernel.is_profiled = random() % 2 == 0;
    program.launch(kernel);
    expected[0] += amount;
    if (random() % 4 == 0) program.scheduler.settle();
  }
  EXPECT_TRUE(program.report().notices.empty());
  EXPECT_EQ(program.words(inside), expected);
}

TEST(DormantMemory, RandomChangesAddUpAsOnTheHost) {
  for (unsigned seed = 0; seed < fuzz_rounds(50) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    run_random_changes(seed);
  }
}

}  // namespace
}  // namespace dramlens::record
