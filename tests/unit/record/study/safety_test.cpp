// The program's results are those of an unprofiled run, and it ends. The synthetic device itself fails a test in
// which a barrier is issued while work is outstanding.
#include <random>

#include "tests/unit/fuzz_rounds.h"
#include "tests/unit/record/study/simulated_program.h"

namespace dramlens::record {
namespace {

constexpr uint64_t bytes = 1024;

void expect_incremented(SimulatedProgram& program, AddressRange array, uint32_t times) {
  EXPECT_EQ(program.words(array), SimulatedProgram::counting_from(times, array));
}

class Safety : public testing::TestWithParam<Way> {
 protected:
  SimulatedProgram program{GetParam().mode, GetParam().replay};
  const AddressRange a = program.array(bytes);
  const AddressRange b = program.array(bytes);
};

TEST_P(Safety, AnIncrementInPlaceIsRightAfterEveryLaunch) {
  for (uint32_t launches = 1; launches <= 60 && !HasFailure(); ++launches) {
    program.launch(program.increment(a));
    expect_incremented(program, a, launches);
  }
  program.scheduler.end();
  expect_incremented(program, a, 60);
  EXPECT_EQ(program.reruns() > 0, GetParam().mode == config::Mode::explain && GetParam().replay);
  EXPECT_EQ(program.gpu.held_bytes(), 0U);
  EXPECT_FALSE(program.gpu.holds_counters());
}

TEST_P(Safety, AKernelThatWaitsForALaterOneEnds) {
  for (uint32_t round = 0; round < 30; ++round) {
    SimulatedKernel waiter = program.increment(a, "waiter");
    waiter.can_end = [&, round] { return program.words(b)[0] > round; };
    SimulatedKernel releaser = program.increment(b, "releaser");
    releaser.stream = 2;
    program.launch(waiter);
    program.launch(program.increment(a, "queued behind the waiter"));
    program.scheduler.tick();
    program.launch(releaser);
    program.synchronize();
  }
  const report::Report report = program.report();
  expect_incremented(program, a, 60);
  expect_incremented(program, b, 30);
  EXPECT_EQ(report.kernels.size(), 3U);
  EXPECT_NE(only_kernel(report, "waiter").study_method, "replay");
  EXPECT_TRUE(report::has_id(report.notices, "overlap"));
}

TEST_P(Safety, NothingWaitsForAKernelThatWaitsForTheHost) {
  bool host_has_answered = false;
  program.launch(program.increment(b, "earlier"));
  SimulatedKernel waiter = program.increment(a, "waiter");
  waiter.can_end = [&] { return host_has_answered; };
  program.launch(waiter);
  program.scheduler.poll();
  program.scheduler.tick();
  program.scheduler.settle();
  EXPECT_FALSE(program.scheduler.release());
  host_has_answered = true;
  program.synchronize();
  EXPECT_TRUE(program.scheduler.release());
  expect_incremented(program, a, 1);
  expect_incremented(program, b, 1);
  EXPECT_EQ(program.gpu.held_bytes(), 0U);
}

TEST_P(Safety, TheRecordingEndsWhileAKernelStillRuns) {
  program.launch(program.increment(b, "earlier"));
  SimulatedKernel endless = program.increment(a, "endless");
  endless.can_end = [] { return false; };
  program.launch(endless);
  EXPECT_EQ(program.report().kernels.size(), 2U);
  expect_incremented(program, b, 1);
}

TEST_P(Safety, TheGpuIsLeftAloneDuringACapture) {
  program.launch(program.increment(a));
  program.gpu.conditions.is_capturing = true;
  program.launch(program.increment(b, "beside the capture"), 20);
  program.scheduler.poll();
  program.scheduler.tick();
  program.scheduler.settle();
  EXPECT_FALSE(program.scheduler.release());
  program.gpu.conditions.is_capturing = false;
  program.scheduler.end();
  expect_incremented(program, a, 1);
  expect_incremented(program, b, 20);
}

TEST_P(Safety, ALaunchThatTheDriverRefusesIsNeverRun) {
  SimulatedKernel refused = program.increment(a, "refused");
  refused.is_refused = true;
  program.launch(refused, 3);
  program.launch(program.increment(b));
  const report::Report report = program.report();
  expect_incremented(program, a, 0);
  EXPECT_EQ(report.kernels.size(), 1U);
  EXPECT_TRUE(report.notices.empty());
}

// Returns how many calls could have failed.
size_t run_with_failure(const Way& way, size_t first_call, size_t last_call) {
  SimulatedProgram program(way.mode, way.replay);
  program.gpu.conditions.first_failing_call = first_call;
  program.gpu.conditions.last_failing_call = last_call;
  const AddressRange a = program.array(64);
  const AddressRange b = program.array(64);
  for (uint32_t round = 1; round <= 20; ++round) {
    program.launch(program.increment(a, "first"));
    program.launch(program.increment(b, "second"));
    expect_incremented(program, a, round);
    expect_incremented(program, b, round);
  }
  const report::Report report = program.report();
  expect_incremented(program, a, 20);
  expect_incremented(program, b, 20);
  EXPECT_EQ(only_kernel(report, "second").launches, 20U);
  EXPECT_EQ(report.notices.size(), first_call <= program.gpu.fallible_calls() ? 1U : 0U);
  EXPECT_FALSE(program.gpu.is_timing_paused());
  return program.gpu.fallible_calls();
}

TEST_P(Safety, AFailureAtAnyCallLeavesTheResultsRightAndOneNotice) {
  const size_t calls = run_with_failure(GetParam(), SIZE_MAX, SIZE_MAX);
  ASSERT_GT(calls, 80U);
  // An odd step meets pushes as well as pops.
  for (size_t call = 1; call <= calls && !HasFailure(); call += calls / 80 * 2 + 1) {
    SCOPED_TRACE(call);
    run_with_failure(GetParam(), call, call);
    run_with_failure(GetParam(), call, SIZE_MAX);
  }
}

// Kernels whose order matters, on arrays that come and go, beside the same arithmetic on the host.
class RandomProgram {
 public:
  RandomProgram(const Way& way, unsigned seed) : m_program(way.mode, way.replay), m_random(seed) {
    m_program.gpu.conditions.ranges_in_first_pass = 48 << below(3);
    m_program.gpu.conditions.counts_users_metric = below(2) == 0;
    if (below(3) == 0) m_program.gpu.conditions.spare_bytes = below(20 * array_bytes);
    for (int i = 0; i < 3; ++i) allocate();
  }

  void run() {
    for (int step = 0; step < 120 && !testing::Test::HasFailure(); ++step) act();
    check();
    const report::Report report = m_program.report();
    check();
    for (const Notice& notice : report.notices) EXPECT_EQ(notice.id, "overlap") << notice.text;
    EXPECT_EQ(m_program.gpu.held_bytes(), 0U);
  }

 private:
  static constexpr uint64_t array_bytes = 128;

  struct Array {
    AddressRange range;
    std::vector<uint32_t> expected;
  };

  size_t below(size_t bound) { return m_random() % bound; }
  Array& any_array() { return m_arrays[below(m_arrays.size())]; }

  void act() {
    switch (below(24)) {
      case 0: return allocate();
      case 1: return free();
      case 2: return m_program.scheduler.tick();
      case 3: m_program.scheduler.release(); return;
      case 4:
      case 5: return check();
      case 6: m_is_stalled = below(2) == 0; return;
      case 7: m_program.gpu.conditions.is_shared = below(4) == 0; return;
      default: return launch();
    }
  }

  void allocate() {
    const AddressRange range = m_program.array(array_bytes, below(8) == 0);
    m_arrays.push_back({range, m_program.words(range)});
  }

  void free() {
    if (m_arrays.size() < 2) return;
    check();
    std::swap(any_array(), m_arrays.back());
    m_program.free(m_arrays.back().range);
    m_arrays.pop_back();
  }

  void launch() {
    const Array& a = any_array();
    const Array& b = any_array();
    Array& c = any_array();
    SimulatedKernel kernel = m_program.add(a.range, b.range, c.range, std::to_string(below(20)));
    kernel.can_end = [this] { return !m_is_stalled; };
    kernel.is_profiled = below(6) != 0;
    kernel.is_urgent = below(12) == 0;
    kernel.is_refused = below(20) == 0;
    m_program.launch(kernel);
    for (size_t i = 0; i < c.expected.size() && !kernel.is_refused; ++i) {
      c.expected[i] = 3 * a.expected[i] + b.expected[i];
    }
  }

  void check() {
    m_is_stalled = false;
    m_program.synchronize();
    for (const Array& array : m_arrays) EXPECT_EQ(m_program.words(array.range), array.expected);
  }

  bool m_is_stalled = false;
  SimulatedProgram m_program;
  std::mt19937 m_random;
  std::vector<Array> m_arrays;
};

TEST_P(Safety, RandomProgramsComputeWhatTheHostDoes) {
  for (unsigned seed = 0; seed < fuzz_rounds(12) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomProgram(GetParam(), seed).run();
  }
}

INSTANTIATE_TEST_SUITE_P(EachWay, Safety, testing::Values(by_replay, in_place, all_cold, all_live),
                         testing::PrintToStringParamName());

class Fallback : public testing::Test {
 protected:
  // Launches it often enough for a study in place.
  void expect_studied_in_place(const SimulatedKernel& kernel, std::string_view reason) {
    program.launch(kernel, 40);
    report = program.report();
    const report::KernelReport& entry = only_kernel(report, kernel.name);
    EXPECT_EQ(entry.study_method, "in-place");
    EXPECT_PRED2(report::contains, entry.study_reason, reason);
    EXPECT_EQ(entry.ledger.partial, "");
    EXPECT_EQ(program.reruns(), 0);
    expect_incremented(program, kernel.arguments[0], 40);
  }

  SimulatedProgram program;
  const AddressRange a = program.array(bytes);
  report::Report report;
};

TEST_F(Fallback, AKernelThatCanPrint) {
  SimulatedKernel kernel = program.increment(a);
  kernel.obstacle = "it can call printf";
  expect_studied_in_place(kernel, kernel.obstacle);
}

TEST_F(Fallback, AKernelWhoseCountersShowHostAccess) {
  expect_studied_in_place(program.increment(program.array(bytes, true)), "host memory");
  EXPECT_EQ(-line_bytes(report.kernels.at(0).ledger.read, "host-or-peer"), bytes);
  EXPECT_EQ(bytes_of(report.kernels.at(0).cold.dram_read), 0);
}

TEST_F(Fallback, AKernelThatMayUsePageableMemory) {
  program.gpu.conditions.took_pageable_memory = true;
  expect_studied_in_place(program.increment(a), "pageable");
}

TEST_F(Fallback, NoRoomForASnapshot) {
  program.gpu.conditions.spare_bytes = bytes - 1;
  expect_studied_in_place(program.increment(a), "does not fit");
}

TEST_F(Fallback, NoRoomLeftWhenTheReplayIsDue) {
  program.launch(program.increment(a));
  program.gpu.conditions.spare_bytes = 0;
  const report::Report report = program.report();
  expect_incremented(program, a, 1);
  EXPECT_PRED2(report::contains, only_kernel(report, "increment").study_reason, "does not fit");
}

TEST_F(Fallback, AKernelTooSlowForTheBudget) {
  program.gpu.conditions.ns_a_sector = 1e10;
  expect_studied_in_place(program.increment(a), "study budget");
}

TEST_F(Fallback, ASpentBudgetLeavesLiveCounting) {
  program.budget.limit_seconds = 0;
  program.launch(program.increment(a), 4);
  const report::Report report = program.report();
  const report::KernelReport& entry = only_kernel(report, "increment");
  EXPECT_EQ(entry.study_method, "none");
  EXPECT_PRED2(report::contains, entry.study_reason, "--study-budget");
  EXPECT_EQ(bytes_of(entry.total_read), bytes);
  EXPECT_EQ(program.gpu.sweeps(), 0U);
}

TEST_F(Fallback, ASharedGpusCountersAreNotKeptBetweenCalls) {
  program.gpu.conditions.is_shared = true;
  for (int i = 0; i < 10; ++i) {
    program.launch(program.increment(a));
    EXPECT_FALSE(program.gpu.holds_counters());
  }
  const report::Report report = program.report();
  expect_incremented(program, a, 10);
  EXPECT_EQ(only_kernel(report, "increment").ledger.partial, "");
  EXPECT_EQ(all_written(only_kernel(report, "increment")), bytes);
}

TEST_F(Fallback, TheCountersAreGivenBackWhenAnotherProcessArrives) {
  program.launch(program.increment(a), 3);
  ASSERT_TRUE(program.gpu.holds_counters());
  program.gpu.conditions.is_shared = true;
  program.scheduler.tick();
  EXPECT_FALSE(program.gpu.holds_counters());
  expect_incremented(program, a, 3);
}

TEST_F(Fallback, ATurnThatNeverComes) {
  program.gpu.conditions.is_shared = true;
  program.gpu.conditions.gets_turn = false;
  program.launch(program.increment(a), 3);
  const report::Report report = program.report();
  expect_incremented(program, a, 3);
  EXPECT_PRED2(report::contains, only_kernel(report, "increment").study_reason, "turn");
  EXPECT_FALSE(report.total_read.value);
}

}  // namespace
}  // namespace dramlens::record
