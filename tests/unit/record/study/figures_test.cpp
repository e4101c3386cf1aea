// From launches on the synthetic device to a report. Its cache is exact, so the figures must be too.
#include "tests/unit/record/study/simulated_program.h"

namespace dramlens::record {
namespace {

constexpr uint64_t l2 = SimulatedGpu::l2_bytes;
constexpr uint64_t small = l2 / 4;  // three such arrays fit in L2
constexpr uint64_t large = 2 * l2;
// Enough for a study in place.
constexpr int many = 40;

SimulatedKernel new_add(SimulatedProgram& program, uint64_t bytes, const std::string& name = "add") {
  const AddressRange a = program.array(bytes);
  const AddressRange b = program.array(bytes);
  return program.add(a, b, program.array(bytes), name);
}

class ColdFigures : public testing::TestWithParam<Way> {
 protected:
  SimulatedProgram program{GetParam().mode, GetParam().replay};
};

TEST(Repeats, MissesAreCountedOftenOnlyForAKernelThatReadsItsDataAgain) {
  SimulatedProgram program;
  program.gpu.conditions.starts_wide = true;        // as in a framework's process
  program.gpu.conditions.host_ns_in_a_range = 2e6;  // as in the first launch of a Triton kernel
  constexpr uint64_t traffic = 1 << 20;
  for (const uint64_t bytes : {small, small / 2, small / 4, traffic}) {
    const AddressRange table = program.array(bytes);
    program.launch({std::to_string(bytes), {table}, [&program, table] {
                      for (uint64_t at = 0; at < traffic; at += 32) program.gpu.load(table.address + at % table.bytes);
                    }});
  }
  const report::Report report = program.report();
  const auto readings = [&report](uint64_t bytes) {
    const std::vector<report::RawCounter>& counters = only_kernel(report, std::to_string(bytes)).counters;
    return std::ranges::find(counters, counter::l2_read_misses.name, &report::RawCounter::name)->spread.samples;
  };
  EXPECT_EQ(readings(small), 15U);
  EXPECT_EQ(readings(traffic), 3U);
}

TEST(Counts, WhatTheDriverMovesInAnAllocationIsNotTheLastLaunchs) {
  SimulatedProgram program(config::Mode::live);
  const SimulatedKernel clearing = program.increment(program.array(large));
  program.launch(program.increment(program.array(small)));
  program.scheduler.end_count();
  program.gpu.enqueue(2, clearing.code, {}, {});
  program.synchronize();
  EXPECT_EQ(bytes_of(only_kernel(program.report(), "increment").live.dram_read), small);
}

TEST_P(ColdFigures, TheWritesOfASmallKernelAreAllDeferred) {
  program.launch(new_add(program, small), many);
  const report::Report report = program.report();
  const report::KernelReport& add = only_kernel(report, "add");
  EXPECT_EQ(add.launches, many);
  EXPECT_EQ(bytes_of(add.cold.dram_read), 2 * small);
  EXPECT_EQ(bytes_of(add.cold.dram_write), 0);
  EXPECT_EQ(bytes_of(add.deferred_write), small);
  EXPECT_TRUE(report::has_id(add.findings, "deferred-writeback"));
  EXPECT_TRUE(report.notices.empty());
}

TEST_P(ColdFigures, WrittenAndDeferredBytesOfALargeKernelSumToItsStores) {
  program.launch(new_add(program, large), many);
  const report::Report report = program.report();
  const report::KernelReport& add = only_kernel(report, "add");
  EXPECT_EQ(bytes_of(add.cold.dram_read), 2 * large);
  EXPECT_EQ(all_written(add), large);
  // Its three arrays share L2 equally.
  EXPECT_NEAR(bytes_of(add.deferred_write), l2 / 3.0, 32);
}

TEST_P(ColdFigures, AKernelDoesNotPayForTheDirtyLinesOfEarlierWork) {
  SimulatedKernel earlier = program.increment(program.array(l2));
  earlier.is_profiled = false;
  const SimulatedKernel add = new_add(program, small);
  for (int i = 0; i < many; ++i) {
    program.launch(earlier);
    program.launch(add);
  }
  const report::Report report = program.report();
  ASSERT_EQ(report.kernels.size(), 1U);
  EXPECT_EQ(bytes_of(report.kernels[0].cold.dram_write), 0);
  EXPECT_EQ(bytes_of(report.kernels[0].deferred_write), small);
}

TEST_P(ColdFigures, OutliersFromOtherClientsAreLeftOut) {
  program.gpu.conditions.outlier_period = 11;
  program.launch(new_add(program, small), many);
  const report::Report report = program.report();
  EXPECT_EQ(bytes_of(only_kernel(report, "add").cold.dram_read), 2 * small);
  EXPECT_EQ(all_written(only_kernel(report, "add")), small);
}

TEST_P(ColdFigures, EachKernelOfALongLoopGetsItsOwnBytes) {
  constexpr uint64_t kernels = StudyDepths::many_kernels - 1;
  constexpr uint64_t step = 64;
  std::vector<SimulatedKernel> loop;
  for (uint64_t i = 1; i <= kernels; ++i) loop.push_back(program.increment(program.array(i * step), std::to_string(i)));
  for (int round = 0; round < many; ++round) {
    for (const SimulatedKernel& kernel : loop) program.launch(kernel);
  }
  const report::Report report = program.report();
  for (uint64_t i = 1; i <= kernels; ++i) {
    const report::KernelReport& kernel = only_kernel(report, std::to_string(i));
    EXPECT_EQ(bytes_of(kernel.cold.dram_read), i * step);
    EXPECT_EQ(all_written(kernel), i * step);
    if (GetParam().mode == config::Mode::explain) {
      EXPECT_EQ(kernel.ledger.partial, "") << i;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(EachWay, ColdFigures, testing::Values(by_replay, in_place, all_cold),
                         testing::PrintToStringParamName());

class FullStudy : public ColdFigures {};

TEST_P(FullStudy, TheLedgerStartsAtTheThreadsAndLeavesNoRemainder) {
  const AddressRange a = program.array(small);
  program.launch(program.add(a, a, program.array(small)), many);
  const report::Report report = program.report();
  const report::KernelReport& add = only_kernel(report, "add");
  EXPECT_EQ(add.study_method, GetParam().replay ? "replay" : "in-place");
  EXPECT_EQ(add.ledger.partial, "");
  ASSERT_FALSE(add.ledger.read.empty() || add.ledger.write.empty());
  EXPECT_EQ(add.ledger.read.front().basis, report::Basis::measured);
  EXPECT_EQ(line_bytes(add.ledger.read, "requested"), 2 * small);
  EXPECT_EQ(-line_bytes(add.ledger.read, "l2-hits"), small);
  EXPECT_EQ(line_bytes(add.ledger.read, "remainder"), 0);
  EXPECT_EQ(line_bytes(add.ledger.write, "requested"), small);
  EXPECT_EQ(-line_bytes(add.ledger.write, "deferred"), small);
  EXPECT_EQ(line_bytes(add.ledger.write, "remainder"), 0);
  EXPECT_FALSE(program.gpu.is_timing_paused());
}

TEST_P(FullStudy, StoresToOnePlaceMergeInL2) {
  SimulatedKernel thrice = program.increment(program.array(small));
  thrice.code = [once = thrice.code] {
    for (int i = 0; i < 3; ++i) once();
  };
  program.launch(thrice, many);
  const report::Report report = program.report();
  const report::Ledger& ledger = only_kernel(report, "increment").ledger;
  EXPECT_EQ(line_bytes(ledger.write, "requested"), 3 * small);
  EXPECT_EQ(-line_bytes(ledger.write, "merged-in-l2"), 2 * small);
  EXPECT_EQ(line_bytes(ledger.write, "remainder"), 0);
}

TEST_P(FullStudy, EachBufferGetsItsBytesAndTheRestIsUnattributed) {
  SimulatedKernel add = new_add(program, small);
  add.arguments.erase(add.arguments.begin() + 1);
  program.launch(add, many);
  const report::Report report = program.report();
  const std::vector<report::BufferTraffic>& buffers = only_kernel(report, "add").buffers;
  ASSERT_EQ(buffers.size(), 3U);
  const auto figures = [&](size_t i) {
    return std::tuple(buffers[i].l2_read, buffers[i].l2_write, buffers[i].dram_read);
  };
  EXPECT_EQ(figures(0), std::tuple(small, 0, small));
  EXPECT_EQ(figures(1), std::tuple(0, small, 0));
  EXPECT_EQ(figures(2), std::tuple(small, 0, small));
  EXPECT_EQ(buffers[2].name, "unattributed");
}

TEST_P(FullStudy, LaunchesThatTheStudyDisturbedStayOutOfTheLiveFigures) {
  program.launch(new_add(program, small), 150);
  const report::Report report = program.report();
  const report::KernelReport& add = only_kernel(report, "add");
  EXPECT_EQ(add.live.caveat, "");
  EXPECT_EQ(bytes_of(add.live.dram_read), 0);
  EXPECT_EQ(-line_bytes(add.cold_to_live.read, "warm-l2"), 2 * small);
  EXPECT_TRUE(report::has_id(add.findings, "warm-l2"));
}

INSTANTIATE_TEST_SUITE_P(EachWay, FullStudy, testing::Values(by_replay, in_place), testing::PrintToStringParamName());

TEST(Replay, OneLaunchIsEnoughForAFullStudy) {
  SimulatedProgram program;
  program.launch(new_add(program, small));
  const report::Report report = program.report();
  const report::KernelReport& add = only_kernel(report, "add");
  EXPECT_EQ(add.launches, 1U);
  EXPECT_EQ(add.ledger.partial, "");
  EXPECT_EQ(bytes_of(add.cold.dram_read), 2 * small);
  EXPECT_EQ(bytes_of(add.warm.dram_read), 0);
  EXPECT_NE(add.live.caveat, "");
}

TEST(Replay, AFloorThatRisesForAWhileCancelsOut) {
  for (size_t first = 0; first < 250; first += 5) {
    SimulatedProgram program;
    program.gpu.conditions.first_raised_range = first;
    program.launch(program.increment(program.array(small)));
    EXPECT_EQ(all_written(only_kernel(program.report(), "increment")), small) << "from range " << first;
  }
}

TEST(Replay, ALaterKernelThatWritesLittleGetsAFloorOfItsOwn) {
  for (size_t first = 0; first < 250; first += 5) {
    SimulatedProgram program;
    program.launch(program.increment(program.array(small), "first"));
    program.scheduler.settle();
    program.gpu.conditions.first_raised_range = program.gpu.ranges() + first;
    program.launch(program.increment(program.array(small), "later"));
    const report::Report report = program.report();
    EXPECT_EQ(all_written(only_kernel(report, "first")), small) << "from range " << first;
    EXPECT_EQ(all_written(only_kernel(report, "later")), small) << "from range " << first;
  }
}

TEST(Replay, ManyStoresToFewSectorsAreDrainedAsTheCalibrationIs) {
  constexpr uint64_t bins = 256;
  SimulatedProgram program;
  program.gpu.conditions.write_floor = 0;  // it would pass for heavy stores in so small a cache
  program.gpu.conditions.written_by_a_sweep = 512;
  SimulatedKernel histogram = program.increment(program.array(bins), "histogram");
  histogram.code = [once = histogram.code] {
    for (uint64_t stored = 0; stored < l2; stored += bins) once();
  };
  program.launch(histogram);
  EXPECT_EQ(all_written(only_kernel(program.report(), "histogram")), bins);
}

TEST(Replay, ArgumentsThatChangeNothingAreTriedOnlyInBurstsOfCounting) {
  SimulatedProgram program;
  const SimulatedKernel first = program.increment(program.array(4096), "seed 0");
  const auto is_tried = [&](SimulatedKernel kernel, const std::string& name, const std::string& family) {
    kernel.name = name;
    kernel.family = family;
    const size_t sweeps = program.gpu.sweeps();
    program.launch(kernel);
    program.scheduler.settle();
    return program.gpu.sweeps() > sweeps;
  };
  program.launch(first);
  for (const char* name : {"seed 1", "seed 2", "seed 3"}) EXPECT_TRUE(is_tried(first, name, first.name));

  // This burst overspends the 2 s that counting gets at first.
  program.gpu.conditions.next_pass_starts_in = std::chrono::milliseconds(2500);
  program.launch(first, 200);
  EXPECT_FALSE(is_tried(first, "seed 4", first.name));
  EXPECT_TRUE(is_tried(first, "another kernel", ""));
}

TEST(Replay, ALateReplaySeesMemoryAsItsLaunchDid) {
  SimulatedProgram program;
  const AddressRange sectors = program.array(32);
  const AddressRange data = program.array(small);
  // It reads as many sectors as a word in memory says, and then doubles that word.
  const SimulatedGpu::Code code = [&] {
    SimulatedGpu::Sector count = program.gpu.load(sectors.address);
    for (uint64_t i = 0; i < std::min<uint64_t>(count[7], small / 32); ++i) program.gpu.load(data.address + 32 * i);
    count[7] *= 2;
    program.gpu.store(sectors.address, count);
  };
  for (const char* name : {"first", "second", "third"}) program.launch({name, {sectors, data}, code});
  const report::Report report = program.report();
  EXPECT_EQ(only_kernel(report, "first").study_method, "replay");
  EXPECT_EQ(bytes_of(only_kernel(report, "first").cold.dram_read), 32 + 7 * 32);
  EXPECT_EQ(bytes_of(only_kernel(report, "second").cold.dram_read), 32 + 14 * 32);
  EXPECT_EQ(bytes_of(only_kernel(report, "third").cold.dram_read), 32 + 28 * 32);
  EXPECT_EQ(program.words(sectors)[7], 56U);
}

TEST(Replay, ALargeProgramTakesFewRoundsOfPasses) {
  constexpr uint64_t kernels = 100;
  constexpr size_t passes = 4;
  SimulatedProgram program;
  std::vector<SimulatedKernel> loop;
  loop.reserve(kernels);
  for (uint64_t i = 0; i < kernels; ++i) loop.push_back(program.increment(program.array(1024), std::to_string(i)));
  for (int step = 0; step < 30; ++step) {
    for (const SimulatedKernel& kernel : loop) program.launch(kernel);
  }
  // 21 ranges for each kernel in the first pass, and 1,024 in a turn. One turn comes before the passes are wide.
  EXPECT_LE(program.gpu.passes_started(), 1 + 1 + (passes - 1) + 3);
  const report::Report report = program.report();
  for (const report::KernelReport& kernel : report.kernels) EXPECT_EQ(kernel.ledger.partial, "") << kernel.name;
}

// It has about 0.5% of the bytes, and so matters only beside the light kernels, which are left out too.
TEST(Replay, AShapeThatTurnsOutToMatterJoinsTheRoundThatWasDue) {
  constexpr size_t passes = 4;
  SimulatedProgram program;
  program.gpu.conditions.write_floor = 0;
  std::vector<SimulatedKernel> loop = program.many_light_kernels();
  for (const char* name : {"a", "b", "c", "d"}) loop.push_back(program.increment(program.array(256 << 10), name));
  for (unsigned i = 0; i <= StudyDepths::first_new_arguments; ++i) {
    const uint64_t bytes = i < StudyDepths::first_new_arguments ? 32 : 5 << 10;
    loop.push_back(program.increment(program.array(bytes), "arguments " + std::to_string(i)));
    loop.back().family = "light 0";
  }
  for (int step = 0; step < 32; ++step) {
    for (const SimulatedKernel& kernel : loop) program.launch(kernel);
  }
  EXPECT_LT(program.gpu.passes_started(), 2 + 2 * passes);
  const report::Report report = program.report();
  EXPECT_EQ(only_kernel(report, loop.back().name).study_method, "replay");
  EXPECT_EQ(only_kernel(report, loop.back().name).ledger.partial, "");
}

TEST(Replay, ALargeProgramTakesAStreamsMissesFromItsRequests) {
  constexpr uint64_t bytes = 640 << 10;
  SimulatedProgram program;
  const AddressRange a = program.array(bytes);
  const AddressRange b = program.array(bytes);
  for (const char* name : {"one", "two", "stream"}) program.launch(program.add(a, b, program.array(bytes), name));
  program.launch({"rereads", {a, b}, [&] {
                    for (uint64_t at = 0; at < bytes; at += 32) {
                      for (const uint64_t address : {a.address, b.address, b.address}) program.gpu.load(address + at);
                    }
                  }});
  const std::vector<SimulatedKernel> loop = program.many_light_kernels();
  for (int step = 0; step < 30; ++step) {
    for (const SimulatedKernel& kernel : loop) program.launch(kernel);
  }
  const report::Report report = program.report();
  for (const auto& [name, basis] :
       {std::pair("stream", report::Basis::estimated), {"rereads", report::Basis::measured}}) {
    const report::BufferTraffic& second = only_kernel(report, name).buffers.at(1);
    EXPECT_EQ(second.dram_read, bytes) << name;
    EXPECT_EQ(second.basis, basis) << name;
  }
}

TEST(Replay, EachNodeOfALongGraphGetsALedger) {
  constexpr uint64_t count = 70;
  SimulatedProgram program;
  const AddressRange array = program.array(32 * count);
  std::vector<SimulatedKernel> nodes;
  for (uint64_t i = 1; i <= count; ++i) nodes.push_back(program.increment({array.address, 32 * i}, std::to_string(i)));
  program.launch(SimulatedProgram::graph(nodes), 2);
  const report::Report report = program.report();
  for (uint64_t i = 1; i <= count; ++i) {
    const report::KernelReport& node = only_kernel(report, std::to_string(i));
    EXPECT_EQ(node.ledger.partial, "") << i;
    EXPECT_EQ(bytes_of(node.cold.dram_read), 32 * i);
    EXPECT_EQ(all_written(node), 32 * i);
  }
  EXPECT_EQ(program.words(array).front(), 2 * count);
  EXPECT_EQ(bytes_of(only_kernel(report, "graph").cold.dram_read), array.bytes);
}

TEST(Replay, BuffersThatIgnoreWindowsAreToldApartByPrewarming) {
  SimulatedProgram program;
  const AddressRange first = program.array(4096);
  const AddressRange second = program.array(2 * 4096);
  program.launch({"gemm", {first, second}, [&] {
                    program.gpu.load_by_tma(first);
                    program.gpu.load_by_tma(second);
                  }});
  const report::Report report = program.report();
  const report::KernelReport& gemm = only_kernel(report, "gemm");
  EXPECT_EQ(line_bytes(gemm.ledger.read, "requested"), first.bytes + second.bytes);
  ASSERT_GE(gemm.buffers.size(), 2U);
  EXPECT_EQ(gemm.buffers[0].dram_read, first.bytes);
  EXPECT_EQ(gemm.buffers[1].dram_read, second.bytes);
  EXPECT_EQ(gemm.buffers[1].basis, report::Basis::estimated);
}

TEST(Replay, SoAreThoseOfAGraphsNodeThatOverwritesAnEarlierOnesResult) {
  SimulatedProgram program;
  const AddressRange source = program.array(2 * 4096);
  const AddressRange target = program.array(4096);
  const AddressRange unused = program.array(4096);
  const SimulatedKernel gemm{"gemm", {source, target, unused}, [&] {
                               program.gpu.load_by_tma(source);
                               program.gpu.ignore_window();
                               for (uint64_t at = 0; at < target.bytes; at += 32)
                                 program.gpu.store(target.address + at, {77});
                             }};
  std::vector<SimulatedKernel> nodes(20, program.increment(unused));
  nodes.insert(nodes.end(), {program.increment(source, "before"), program.increment(target, "earlier"), gemm});
  program.launch(SimulatedProgram::graph(nodes));
  const report::Report report = program.report();
  const std::vector<report::BufferTraffic>& buffers = only_kernel(report, "gemm").buffers;
  ASSERT_GE(buffers.size(), 2U);
  EXPECT_EQ(std::tuple(buffers[0].dram_read, buffers[0].l2_write), std::tuple(source.bytes, 0));
  EXPECT_EQ(std::tuple(buffers[1].dram_read, buffers[1].l2_write), std::tuple(0, target.bytes));
  EXPECT_FALSE(buffers.back().argument) << "the unused array has no row";
  EXPECT_EQ(program.words(unused).front(), 20U);
}

TEST(Replay, AccessesWithAPolicyOfTheirOwnStillGoToTheirBuffers) {
  SimulatedProgram program;
  const AddressRange source = program.array(2 * 4096);
  const AddressRange target = program.array(4096);
  program.launch({"halve", {source, target}, [&] {
                    program.gpu.ignore_window();
                    for (uint64_t at = 0; at < source.bytes; at += 32) program.gpu.load(source.address + at);
                    for (uint64_t at = 0; at < target.bytes; at += 32) program.gpu.store(target.address + at, {77});
                  }});
  const report::Report report = program.report();
  const std::vector<report::BufferTraffic>& buffers = only_kernel(report, "halve").buffers;
  ASSERT_GE(buffers.size(), 2U);
  EXPECT_EQ(std::tuple(buffers[0].dram_read, buffers[0].l2_write), std::tuple(source.bytes, 0));
  EXPECT_EQ(std::tuple(buffers[1].dram_read, buffers[1].l2_write), std::tuple(0, target.bytes));
  EXPECT_EQ(buffers[0].basis, report::Basis::estimated);
}

TEST(Replay, AMetricOfSeveralPassesGetsTheSameRangesInEach) {
  SimulatedProgram program;
  program.gpu.conditions.counts_users_metric = true;
  program.gpu.conditions.ranges_in_later_passes = 16;
  constexpr uint64_t kernels = 17;
  for (uint64_t i = 1; i <= kernels; ++i) program.launch(program.increment(program.array(32 * i), std::to_string(i)));
  const report::Report report = program.report();
  for (uint64_t i = 1; i <= kernels; ++i) {
    const std::vector<report::RawCounter>& counters = only_kernel(report, std::to_string(i)).counters;
    const auto metric = std::ranges::find(counters, SimulatedGpu::users_metric.name, &report::RawCounter::name);
    ASSERT_NE(metric, counters.end()) << i;
    EXPECT_EQ(metric->value, 2 * i);
  }
}

TEST(InPlace, AStudyOfOneLaunchIsLabelledPartial) {
  SimulatedProgram program(config::Mode::explain, false);
  program.launch(new_add(program, small));
  const report::Report report = program.report();
  const report::KernelReport& add = only_kernel(report, "add");
  EXPECT_EQ(all_written(add), small);
  EXPECT_NE(add.ledger.partial, "");
  EXPECT_EQ(program.reruns(), 0);
}

TEST(InPlace, AGraphTakesEveryPassButThePatchedOne) {
  SimulatedProgram program(config::Mode::explain, false);
  const AddressRange array = program.array(4096);
  int patched_launches = 0;
  const SimulatedKernel probe{"probe", {}, [&] { patched_launches += program.gpu.is_timing_paused() ? 1 : 0; }};
  program.launch(SimulatedProgram::graph({program.increment(array), probe}), 40);
  program.synchronize();
  EXPECT_EQ(patched_launches, 0);

  // A kernel beside the graph still gets that pass.
  const SimulatedKernel kernel = program.increment(array, "kernel");
  for (int i = 0; i < 40; ++i) {
    program.launch(SimulatedProgram::graph({program.increment(array), probe}));
    program.launch(kernel);
  }
  const report::Report report = program.report();
  const report::Ledger& whole = only_kernel(report, "graph").ledger;
  EXPECT_EQ(line_bytes(whole.read, "requested"), array.bytes);
  EXPECT_EQ(line_bytes(whole.read, "remainder"), 0);
  EXPECT_PRED2(report::contains, whole.partial, "graph launch");
  EXPECT_EQ(only_kernel(report, "kernel").ledger.partial, "");
}

TEST(Live, EveryLaunchOfALongStreakIsCountedWithoutAFlush) {
  constexpr int launches = 1000;
  SimulatedProgram program(config::Mode::live);
  program.launch(program.increment(program.array(1024)), launches);
  const report::Report report = program.report();
  const report::KernelReport& kernel = only_kernel(report, "increment");
  EXPECT_EQ(kernel.counted_launches, launches);
  EXPECT_EQ(program.gpu.sweeps(), 0U);
  EXPECT_EQ(kernel.study_method, "none");
  EXPECT_FALSE(kernel.cold.dram_read.value);
}

TEST(Live, LaunchesThatShareARangeKeepTheExactMean) {
  SimulatedProgram program(config::Mode::live);
  const AddressRange array = program.array(l2 + 1024);  // so each sector is evicted before its next use
  program.launch({"read",
                  {array},
                  [&] {
                    for (uint64_t at = array.address; at < array.end(); at += 32) program.gpu.load(at);
                  }},
                 600);
  const report::Report report = program.report();
  EXPECT_NEAR(bytes_of(only_kernel(report, "read").live.dram_read), array.bytes, 0.001);
}

TEST(Live, LaunchesOfOneShapeAtTwoSizesAreNotAveraged) {
  SimulatedProgram program(config::Mode::live);
  const SimulatedKernel smaller = new_add(program, large);
  const SimulatedKernel larger = new_add(program, 2 * large);
  for (int i = 0; i < 4; ++i) {
    program.launch(smaller, 2);
    program.launch(larger);
  }
  const report::Report report = program.report();
  ASSERT_EQ(report.kernels.size(), 2U);
  for (const report::KernelReport& kernel : report.kernels) {
    const bool is_smaller = kernel.variant == "1 of 2";
    EXPECT_EQ(kernel.launches, is_smaller ? 8U : 4U);
    EXPECT_EQ(bytes_of(kernel.live.dram_read), is_smaller ? 2 * large : 4 * large);
  }
}

}  // namespace
}  // namespace dramlens::record
