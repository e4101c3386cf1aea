// The memory map, snapshots and windows, each beside a naive model.
#include <gtest/gtest.h>

#include <cstring>
#include <random>

#include "record/program/memory_map.h"
#include "record/study/memory_history.h"
#include "record/study/windows.h"
#include "tests/unit/fuzz_rounds.h"
#include "tests/unit/record/study/simulated_gpu.h"

namespace dramlens::record {
namespace {

class Seeded : public testing::Test {
 protected:
  void for_each_seed(unsigned seeds, const std::function<void()>& test) {
    for (unsigned seed = 0; seed < fuzz_rounds(seeds) && !HasFailure(); ++seed) {
      SCOPED_TRACE(seed);
      m_random.seed(seed);
      test();
    }
  }
  uint64_t below(uint64_t bound) { return m_random() % bound; }

 private:
  std::mt19937_64 m_random;
};

bool overlap(AddressRange a, AddressRange b) {
  return std::max(a.address, b.address) < std::min(a.end(), b.end());
}

class MemoryMapHistory : public Seeded {
 protected:
  static constexpr uint64_t addresses = 96;
  static constexpr int kinds = static_cast<int>(MemoryKind::graph) + 1;

  MemoryKind any_kind() { return below(2) == 0 ? MemoryKind::device : static_cast<MemoryKind>(below(kinds)); }

  void change_both() {
    const AddressRange range{4 * below(addresses / 4) + below(4) / 3, 4 * (1 + below(3)) - below(4) / 3};
    const auto is_hit = [range](const Allocation& allocation) { return overlap(allocation.range, range); };
    const uint64_t action = below(10);
    if (action < 6) {
      const Allocation added{range, any_kind(), static_cast<int>(below(2)), m_contexts.at(below(3)), below(3) != 0};
      m_map.add(added);
      std::erase_if(m_model, is_hit);
      m_model.push_back(added);
    } else if (action < 8) {
      m_map.remove(range);
      std::erase_if(m_model, is_hit);
    } else if (action == 8) {
      const MemoryKind to = any_kind();
      m_map.change_kind(range, MemoryKind::device, to);
      for (Allocation& allocation : m_model) {
        if (is_hit(allocation) && allocation.kind == MemoryKind::device) allocation.kind = to;
      }
    } else if (below(4) == 0) {
      const auto is_of_context = [this](const Allocation& allocation) { return allocation.context == m_contexts[1]; };
      m_map.remove_if(is_of_context);
      std::erase_if(m_model, is_of_context);
    }
  }

  const Allocation* owner(uint64_t address) const {
    for (const Allocation& allocation : m_model) {
      if (overlap(allocation.range, {address, 1})) return &allocation;
    }
    return nullptr;
  }

  uint64_t bytes_to_end(uint64_t address) const {
    const Allocation* first = owner(address);
    for (uint64_t at = address;; ++at) {
      const Allocation* here = owner(at);
      if (here == nullptr) return at - address;
      if (here != first && !(first->is_mapping && here->is_mapping && here->kind == first->kind)) return at - address;
    }
  }

  void compare() {
    std::vector<AddressRange> writable;
    for (uint64_t address = 0; address < addresses + 16; ++address) {
      const Allocation* expected = owner(address);
      const Allocation* found = m_map.find(address);
      ASSERT_EQ(found != nullptr, expected != nullptr) << address;
      ASSERT_EQ(m_map.extent(address).bytes, bytes_to_end(address)) << address;
      if (expected == nullptr || expected->range.address != address) continue;
      ASSERT_TRUE(found->range == expected->range && found->kind == expected->kind) << address;
      const bool is_ours =
          expected->context == m_contexts[1] || (expected->context == nullptr && expected->device == 0);
      const bool is_on_device = expected->kind == MemoryKind::device || expected->kind == MemoryKind::variable;
      if ((is_ours && is_on_device) || expected->kind == MemoryKind::managed_variable) writable.push_back(found->range);
    }
    ASSERT_EQ(m_map.writable_regions(0, m_contexts[1]), writable);
    const MemoryKind kind = any_kind();
    ASSERT_EQ(m_map.has(kind), std::ranges::count(m_model, kind, &Allocation::kind) > 0);
  }

  Recorder m_recorder{[](const std::string&) {}};
  TensorMap m_tensors{m_recorder};
  MemoryMap m_map{m_tensors};
  std::vector<Allocation> m_model;
  const std::array<const void*, 3> m_contexts{nullptr, &m_map, &m_model};
};

TEST_F(MemoryMapHistory, AgreesWithAListOfAllocations) {
  for_each_seed(20, [this] {
    m_map.remove({0, UINT64_MAX});
    m_model.clear();
    for (int step = 0; step < 100 && !HasFailure(); ++step) {
      change_both();
      compare();
    }
  });
}

class Moments : public Seeded {
 protected:
  using Contents = std::map<uint64_t, std::string>;  // of each region
  using Outcome = MemoryHistory::Outcome;
  static constexpr uint64_t segment = MemoryHistory::segment_bytes;

  Contents contents() {
    Contents all;
    for (const AddressRange& region : gpu.device_regions()) {
      all[region.address].assign(reinterpret_cast<const char*>(gpu.bytes(region).data()), region.bytes);
    }
    return all;
  }

  AddressRange allocate(uint64_t bytes, uint64_t misalignment = 0) {
    return {gpu.allocate_for_program(bytes, false, misalignment), bytes};
  }

  AddressRange any_region() {
    const std::vector<AddressRange> regions = gpu.device_regions();
    return regions[below(regions.size())];
  }

  void scribble(AddressRange region) {
    for (uint64_t writes = below(3); writes > 0; --writes) {
      gpu.bytes(region)[below(2) == 0 ? below(region.bytes) : region.bytes - 1] = static_cast<std::byte>(below(256));
    }
  }

  static Addresses address_of(AddressRange region) { return std::vector{region.end() - 1}; }

  // As a replay does: goes to the moment, changes what its work can reach, and undoes that.
  void visit(MemoryHistory& history, MemoryHistory::Moment moment, const Contents& then, AddressRange reached) {
    history.go_to(moment);
    gpu.finish();
    const Contents before = contents();
    for (const auto& [address, bytes] : then) EXPECT_TRUE(before.at(address) == bytes);
    scribble(reached);
    const std::string changed = contents().at(reached.address);
    uint64_t changed_bytes = 0;
    for (size_t at = 0; at < changed.size(); at += 32) {
      changed_bytes += changed.compare(at, 32, then.at(reached.address), at, 32) != 0 ? 32 : 0;
    }
    const std::vector<MemoryCopy> segments = history.changed_segments();
    EXPECT_EQ(CopyList(gpu, segments).differing_bytes(), changed_bytes);
    EXPECT_EQ(CopyList(gpu, history.part(reached)).differing_bytes(), changed_bytes);
    EXPECT_EQ(bytes_in(history.whole_regions(segments)), changed_bytes != 0 ? reached.bytes : 0);
    CopyList(gpu, below(2) == 0 ? segments : history.whole_regions(segments)).run();
    EXPECT_TRUE(contents() == before);
  }

  SimulatedGpu gpu;
};

TEST_F(Moments, EachRestoresWhatACopyOnTheHostHolds) {
  for_each_seed(12, [this] {
    std::optional<MemoryHistory> history(std::in_place, gpu, below(600));
    std::vector<std::pair<Contents, AddressRange>> moments;
    for (int step = 0; step < 30; ++step) {
      // Some are larger than a segment, and __device__ variables can be at any address.
      if (step == 0 || below(4) == 0)
        allocate(1 + below(300) + (below(12) == 0 ? segment - 100 : 0), below(2) * below(32));
      const AddressRange region = any_region();
      if (step == 0 || below(3) == 0) {
        ASSERT_EQ(history->mark(gpu.device_regions(), address_of(region)), Outcome::saved);
        moments.emplace_back(contents(), region);
      } else {
        ASSERT_EQ(history->wake(address_of(region)), Outcome::saved);
      }
      scribble(region);
    }
    const Contents present = contents();
    ASSERT_EQ(history->mark_present(), Outcome::saved);
    for (int visits = 0; visits < 12; ++visits) {
      const size_t moment = below(moments.size());
      visit(*history, moment, moments[moment].first, moments[moment].second);
    }
    history->restore_present();
    gpu.finish();
    EXPECT_TRUE(contents() == present);
    history.reset();
    EXPECT_EQ(gpu.held_bytes(), 0U);
    for (const AddressRange& region : gpu.device_regions()) gpu.free_for_program(region.address);
  });
}

TEST_F(Moments, ALaterOneNeedsRoomOnlyForWhatChanged) {
  const AddressRange region = allocate(3 * segment);
  gpu.conditions.spare_bytes = 9 * segment / 2;
  MemoryHistory history(gpu, UINT64_MAX);
  ASSERT_EQ(history.mark({region}, {}), Outcome::saved);
  gpu.bytes(region).back() = std::byte{1};
  EXPECT_EQ(history.mark({region}, {}), Outcome::saved);
  gpu.bytes(region).front() = std::byte{1};
  EXPECT_EQ(history.mark({region}, {}), Outcome::no_room);
}

TEST_F(Moments, OnlyWhatTheWorkCanReachIsCopied) {
  const AddressRange table = allocate(64);
  const AddressRange inner_table = allocate(4096);
  const AddressRange reached = allocate(8192);
  const AddressRange ballast = allocate(segment);
  std::memcpy(gpu.bytes(table).data() + 8, &inner_table.address, 8);
  const uint64_t inside = reached.address + 100;
  std::memcpy(gpu.bytes(inner_table).data() + 4088, &inside, 8);
  MemoryHistory history(gpu, 0);
  ASSERT_EQ(history.mark(gpu.device_regions(), address_of(table)), Outcome::saved);
  EXPECT_EQ(history.awake_bytes(), table.bytes + inner_table.bytes + reached.bytes);
  EXPECT_FALSE(history.touches_dormant(address_of(reached)));
  EXPECT_TRUE(history.touches_dormant(address_of(ballast)));
  EXPECT_TRUE(history.touches_dormant(std::nullopt));
}

TEST_F(Moments, AChangeToDormantMemoryIsNoticed) {
  const AddressRange region = allocate(4096);
  MemoryHistory history(gpu, 0);
  ASSERT_EQ(history.mark({region}, std::vector<uint64_t>()), Outcome::saved);
  gpu.bytes(region)[77] = std::byte{1};
  EXPECT_EQ(history.wake(address_of(region)), Outcome::dormant_changed);
  EXPECT_EQ(history.mark_present(), Outcome::dormant_changed);
}

constexpr uint64_t page = 4096;
constexpr double any_traffic = 1e12;
const Device eight_pages{.max_window_bytes = 8 * page};

std::vector<Buffer> buffers_at(const std::vector<AddressRange>& ranges) {
  std::vector<Buffer> buffers;
  buffers.reserve(ranges.size());
  for (uint32_t i = 0; i < ranges.size(); ++i) buffers.push_back({i, 8 * i, ranges[i]});
  return buffers;
}

std::vector<AddressRange> ranges_of(const std::vector<Window>& windows) {
  std::vector<AddressRange> ranges;
  ranges.reserve(windows.size());
  for (const Window& window : windows) ranges.push_back({window.address, window.bytes});
  return ranges;
}

TEST(Windows, InAPoolEachReachesToTheNextPointer) {
  const auto windows = plan_windows(buffers_at({{13 * page, 2 * page}, {10 * page, 5 * page}}), eight_pages, 1, 8);
  EXPECT_EQ(ranges_of(windows), (std::vector<AddressRange>{{13 * page, 2 * page}, {10 * page, 3 * page}}));
}

TEST(Windows, APointerThatIsPassedTwiceGetsOne) {
  const auto windows = plan_windows(buffers_at({{page, page}, {page, page}}), eight_pages, any_traffic, 8);
  ASSERT_EQ(windows.size(), 1U);
  EXPECT_EQ(windows[0].argument, 0U);
}

TEST(Windows, BuffersInOnePageAreMarked) {
  const auto windows = plan_windows(buffers_at({{page, 512}, {page + 512, 512}}), eight_pages, any_traffic, 8);
  ASSERT_EQ(windows.size(), 2U);
  EXPECT_TRUE(windows[0].shares_page && windows[1].shares_page);
  EXPECT_EQ(windows[0].bytes + windows[1].bytes, page);
}

TEST(Windows, OfTooManyBuffersTheLargestAreKept) {
  const std::vector<AddressRange> all{{page, page}, {4 * page, 2 * page}, {8 * page, page}, {12 * page, 3 * page}};
  EXPECT_EQ(ranges_of(plan_windows(buffers_at(all), eight_pages, any_traffic, 2)), (std::vector{all[1], all[3]}));
}

TEST(Windows, AHugePoolIsTiledToItsEndOrAsFarAsTheTrafficReaches) {
  const std::vector<Buffer> pool = buffers_at({{page, 1000 * page}});
  EXPECT_EQ(plan_windows(pool, eight_pages, std::nullopt, 500).size(), (1000U + 6) / 7);
  EXPECT_EQ(plan_windows(pool, eight_pages, 32, 500).size(), 1U);
  EXPECT_EQ(plan_windows(pool, eight_pages, any_traffic, 5).size(), 5U);
  EXPECT_TRUE(plan_windows(pool, Device(), any_traffic, 5).empty());
}

TEST_F(Seeded, WindowsTagEveryPageOfTheBuffersExactlyOnce) {
  for_each_seed(300, [this] {
    std::vector<AddressRange> pointers;
    uint64_t start = page;
    for (uint64_t allocations = 1 + below(3); allocations > 0; --allocations) {
      const uint64_t end = start + 512 * (1 + below(below(2) == 0 ? 8 : 200));
      for (uint64_t count = 1 + below(3); count > 0; --count) {
        const uint64_t pointer = start + below(end - start);
        pointers.push_back({pointer, end - pointer});
      }
      start = end + 512 * below(16);
    }
    const std::vector<Window> windows = plan_windows(buffers_at(pointers), eight_pages, any_traffic, 1000);
    for (const Window& window : windows) {
      EXPECT_TRUE(window.address % page == 0 && window.bytes % page == 0 && window.bytes < 8 * page);
    }
    const std::vector<AddressRange> tagged = ranges_of(windows);
    for (uint64_t at = 0; at < start + page; at += page) {
      const auto has_page = [at](AddressRange range) { return overlap(range, {at, page}); };
      EXPECT_EQ(std::ranges::count_if(tagged, has_page), std::ranges::any_of(pointers, has_page) ? 1 : 0) << at;
    }
  });
}

}  // namespace
}  // namespace dramlens::record
