// NVTX ranges and allocations, as the profile gets them.
#include "record/program/memory_map.h"
#include "record/scopes/native_scopes.h"
#include "record/scopes/nvtx_ranges.h"
#include "tests/unit/record/store/recording.h"

namespace dramlens::record {
namespace {

TEST_F(Recording, AnOldRangeStaysOpenBesideAnyNumberOfOthers) {
  const config::NvtxFilter only_serve{.include = {config::NvtxExpression("serve")}};
  LeftOut left_out;
  const uint64_t serve = start_range({"", "serve"});
  std::vector<uint64_t> requests(10'000);
  for (uint64_t& request : requests) request = start_range({"", "request"});
  EXPECT_EQ(push_range({"net", "read"}), 0);
  const NvtxPlace place = nvtx_place(only_serve, recorder, left_out);
  ASSERT_TRUE(place.is_admitted);
  EXPECT_EQ(changes().nvtx_paths.at(place.path - 1).path, "serve/request/net@read");

  end_range(serve);
  EXPECT_FALSE(nvtx_place(only_serve, recorder, left_out).is_admitted);
  EXPECT_TRUE(left_out.describe().ends_with("launches in: request/net@read."));
  for (const uint64_t request : requests) end_range(request);
  EXPECT_EQ(pop_range(""), -1);
  EXPECT_EQ(pop_range("net"), 0);
  EXPECT_EQ(nvtx_place({}, recorder, left_out).path, 0U);
}

TEST_F(Recording, AllocationsHaveABirthAndADeathUpToTheCap) {
  recorder.add_shape({});
  TensorMap tensors(recorder);
  MemoryMap memory(tensors);
  for (uint64_t i = 1; i <= TensorMap::first_allocations + 5; ++i) memory.add({.range = {i * 4096, 100}});
  memory.remove({4096, 1});
  memory.remove({(TensorMap::first_allocations + 1) * 4096, 1});
  const std::vector<AllocationSpan> spans = changes().allocations;
  ASSERT_EQ(spans.size(), TensorMap::first_allocations);
  EXPECT_EQ(std::ranges::count_if(spans, [](const auto& span) { return !span.death_ns; }),
            TensorMap::first_allocations - 1);
  EXPECT_GE(spans[0].death_ns, spans[0].birth_ns);
}

[[gnu::noinline]] void from_two_lines(NativeScopes& scopes, std::vector<Id>& found, int depth) {
  if (depth > 0) return from_two_lines(scopes, found, depth - 1);
  found.push_back(scopes.here());
  found.push_back(scopes.here());
}

TEST_F(Recording, AKnownStackHasItsOwnScopeAgain) {
  NativeScopes scopes(recorder);
  std::vector<Id> found;
  for (int round = 0; round < 3; ++round) {
    from_two_lines(scopes, found, 1);
    from_two_lines(scopes, found, 1);
  }
  EXPECT_EQ(std::set(found.begin(), found.end()).size(), 4U);
  for (size_t i = 4; i < found.size(); ++i) EXPECT_EQ(found[i], found[i - 4]);
}

TEST(KnownStacks, AreFoundOnlyWhileEverySlotHasItsValue) {
  std::array<uintptr_t, 4> stack{0, 11, 22, 33};
  const auto place = [&](size_t slot) { return reinterpret_cast<uintptr_t>(&stack.at(slot)); };
  KnownStacks known;
  known.add(place(0), std::array{ReturnSlot{place(1), 11}, ReturnSlot{place(3), 33}}, 7);
  stack[2] = 0;
  EXPECT_EQ(known.find(place(0)), 7U);
  EXPECT_EQ(known.find(place(1)), std::nullopt);
  stack[3] = 44;
  EXPECT_EQ(known.find(place(0)), std::nullopt);
}

}  // namespace
}  // namespace dramlens::record
