// What a snapshot leaves out costs no room, and no replay changes it.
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

// The synthetic device's addresses all have a small lower half, as an int that is followed by padding has.
class DoubtfulAddress : public testing::Test {
 protected:
  // Adds `amount` to the first word there.
  SimulatedKernel change(const std::string& name, uint32_t amount) {
    return {name, {inside}, [this, amount] {
              SimulatedGpu::Sector sector = program.gpu.load(inside.address);
              sector[0] += amount;
              program.gpu.store(inside.address, sector);
            }};
  }

  SimulatedProgram program;
  const AddressRange huge = program.array(2 * MemoryHistory::segment_bytes);
  const AddressRange inside{huge.address + huge.bytes / 2, huge.bytes / 2};
  const std::vector<uint32_t> first_words = program.words(huge);
};

TEST_F(DoubtfulAddress, NeedsNoRoomForACopyOfWhatItLeavesAlone) {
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

TEST_F(DoubtfulAddress, IsBelievedOnceItsLaunchHasWrittenThere) {
  SimulatedKernel undo = change("undo", -1);
  undo.is_profiled = false;
  for (int step = 0; step < 2; ++step) {
    program.launch(change("up", 1));
    program.launch(undo);
  }
  EXPECT_EQ(only_kernel(program.report(), "up").study_method, "replay");
  EXPECT_EQ(program.words(huge), first_words);
}

TEST_F(DoubtfulAddress, IsNotReplayedOnOtherContentsThanItsLaunchSaw) {
  program.launch(program.increment(program.array(1024), "small"));
  SimulatedKernel unprofiled = change("unprofiled", 1);
  unprofiled.is_profiled = false;
  program.launch(unprofiled);
  program.launch(change("down", -1));
  EXPECT_EQ(only_kernel(program.report(), "down").study_method, "replay");
  EXPECT_EQ(program.words(huge), first_words);
}

TEST_F(DoubtfulAddress, IsBelievedInAGraph) {
  std::vector nodes{change("up", 1)};
  for (int i = 0; i < 20; ++i) nodes.push_back(change("idle " + std::to_string(i), 0));
  nodes.push_back(change("down", -1));
  program.launch(SimulatedProgram::graph(nodes));
  EXPECT_EQ(only_kernel(program.report(), "up").study_method, "replay");
  EXPECT_EQ(program.words(huge), first_words);
}

}  // namespace
}  // namespace dramlens::record
