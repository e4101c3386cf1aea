#include "tests/unit/record/study/simulated_gpu.h"

#include <gtest/gtest.h>

#include <cstring>
#include <set>
#include <thread>
#include <utility>

#include "base/problem.h"

namespace dramlens::record {
namespace {

using namespace counter;

constexpr uint64_t sector_bytes = SimulatedL2::sector_bytes;
constexpr uint64_t page_bytes = 4096;

std::vector<std::string> names_of(std::initializer_list<Counter> counters) {
  std::vector<std::string> names;
  for (const Counter& counter : counters) names.emplace_back(counter.name);
  return names;
}

}  // namespace

class SimulatedGpu::Counters final : public CounterSource {
 public:
  explicit Counters(SimulatedGpu& gpu) : m_gpu(gpu), m_is_wide(gpu.conditions.starts_wide) {
    m_passes = {
        names_of({dram_read, dram_write, duration, l2_reads, l2_writes, l2_reductions, l2_atomics, host_access}),
        names_of({l2_read_misses, promoted, tagged_reads, tagged_writes, host_reads, tma_loads}),
        names_of({tagged_misses, l1_loads, l1_load_hits, l1_stores, constant_misses}), names_of({loaded, stored})};
    if (gpu.conditions.counts_users_metric) m_passes.insert(m_passes.end() - 1, 2, names_of({users_metric}));
    if (gpu.conditions.has_one_pass) m_passes.resize(1);
  }

  size_t passes() const override { return m_passes.size(); }
  const std::vector<std::string>& counters(size_t pass) const override { return m_passes.at(pass); }
  bool is_part_of_group(size_t pass) const override { return users_metric.is(m_passes.at(pass).front()); }
  size_t capacity() const override {
    const size_t most = m_is_wide ? m_gpu.conditions.ranges_when_wide : m_gpu.conditions.ranges_in_first_pass;
    return m_pass == 0 ? most : std::min(most, std::max(m_expected, m_gpu.conditions.ranges_in_later_passes));
  }

  bool is_wide() const override { return m_is_wide; }
  void widen() override {
    enter(State::stopped, State::stopped);
    m_is_wide = true;
    m_pass = m_spare_turns = 0;
  }

  bool has_spare_turn() const override { return m_spare_turns != 0; }
  void take_spare_turn() override {
    enter(State::stopped, State::stopped);
    EXPECT_TRUE(has_spare_turn());
    m_pass = (m_pass + passes() - 1) % passes();
    m_is_turn_spare = true;
  }

  void start(size_t expected) override {
    enter(State::stopped, State::between_ranges);
    const size_t spare_turns = m_is_wide && m_pass == 0 ? m_gpu.conditions.spare_turns_when_wide : 0;
    m_spare_turns = std::exchange(m_is_turn_spare, false) ? m_spare_turns - 1 : spare_turns;
    if (m_pass == 0 || !is_part_of_group(m_pass - 1)) m_expected = expected;
    ++m_gpu.m_passes_started;
    std::this_thread::sleep_for(std::exchange(m_gpu.conditions.next_pass_starts_in, {}));
    m_result = {m_passes[m_pass], {}};
  }

  void push() override {
    enter(State::between_ranges, State::in_range);
    EXPECT_LT(m_result.ranges(), capacity()) << "this range would be lost";
    m_gpu.m_events = {};
    m_read_before = m_gpu.m_l2.dram_read();
    m_written_before = m_gpu.m_l2.dram_written();
  }

  void pop() override {
    enter(State::in_range, State::between_ranges);
    ++m_gpu.m_ranges;
    for (const std::string& name : m_result.names) m_result.values.push_back(value_of(name));
  }

  std::function<PassResult()> stop() override {
    enter(State::between_ranges, State::stopped);
    if (is_part_of_group(m_pass) && is_part_of_group(m_pass + 1)) {
      m_values_of_group = std::exchange(m_result.values, {});
    } else if (is_part_of_group(m_pass)) {
      EXPECT_EQ(m_result.values, m_values_of_group) << "the passes of a group must hold the same ranges";
    }
    m_pass = (m_pass + 1) % passes();
    return [result = m_result] { return result; };
  }

 private:
  enum class State { stopped, between_ranges, in_range };

  void enter(State from, State to) {
    m_gpu.may_fail();
    m_gpu.finish();
    if (m_state != from) throw Problem("cupti-error", "the counters were called out of turn.");
    m_state = to;
  }

  double value_of(std::string_view name) const {
    const Events& events = m_gpu.m_events;
    const size_t period = m_gpu.conditions.outlier_period;
    const double outlier = period != 0 && m_gpu.m_ranges % period == 0 ? 100'000 : 0;
    const size_t first_raised = m_gpu.conditions.first_raised_range;
    const double raised = m_gpu.m_ranges >= first_raised && m_gpu.m_ranges - first_raised < 44 ? 2048 : 0;
    const double noise =
        m_gpu.conditions.write_floor + outlier + raised + events.sweeps * m_gpu.conditions.written_by_a_sweep;
    const double by_patched_code = m_gpu.m_is_timing_paused ? sector : 0;
    const std::initializer_list<std::pair<Counter, double>> values{
        {dram_read, static_cast<double>(m_gpu.m_l2.dram_read() - m_read_before) + read_floor + outlier},
        {dram_write, static_cast<double>(m_gpu.m_l2.dram_written() - m_written_before) + noise},
        {duration, m_gpu.conditions.host_ns_in_a_range + m_gpu.conditions.ns_a_sector * (events.loads + events.stores)},
        {loaded, events.loads * by_patched_code},
        {stored, events.stores * by_patched_code},
        {l1_loads, events.loads},
        {l1_stores, events.stores},
        {tma_loads, events.tma_loads},
        {users_metric, events.loads + events.stores},
        {l2_reads, events.loads + events.tma_loads},
        {l2_writes, events.stores},
        {l2_read_misses, events.misses},
        {tagged_reads, events.tagged_loads},
        {tagged_writes, events.tagged_stores},
        {tagged_misses, events.tagged_misses},
        {host_reads, events.host_loads},
        {host_access, events.host_loads + events.host_stores}};
    for (const auto& [counter, value] : values) {
      if (counter.is(name)) return value;
    }
    return 0;
  }

  SimulatedGpu& m_gpu;
  std::vector<std::vector<std::string>> m_passes;
  size_t m_pass = 0;
  size_t m_expected = 0;
  size_t m_spare_turns = 0;
  bool m_is_turn_spare = false;
  bool m_is_wide;
  State m_state = State::stopped;
  PassResult m_result;
  std::vector<double> m_values_of_group;
  uint64_t m_read_before = 0;
  uint64_t m_written_before = 0;
};

class SimulatedGpu::OwnBlock final : public Block {
 public:
  OwnBlock(SimulatedGpu& gpu, uint64_t bytes) : m_gpu(gpu), m_range{gpu.reserve(bytes, Owner::dramlens, 0), bytes} {
    gpu.m_held_bytes += bytes;
  }
  ~OwnBlock() override {
    m_gpu.finish();
    m_gpu.m_memory.erase(m_range.address);
    m_gpu.m_held_bytes -= m_range.bytes;
  }
  OwnBlock(const OwnBlock&) = delete;
  OwnBlock& operator=(const OwnBlock&) = delete;

  uint64_t address() const override { return m_range.address; }

 private:
  SimulatedGpu& m_gpu;
  AddressRange m_range;
};

SimulatedGpu::SimulatedGpu()
    : m_device{
          .id = 1, .name = "Synthetic GPU", .l2_bytes = l2_bytes, .l2_partitions = 1, .max_window_bytes = 1 << 20} {}

uint64_t SimulatedGpu::reserve(uint64_t bytes, Owner owner, uint64_t misalignment) {
  const uint64_t address = m_next_address + misalignment;
  m_next_address += (bytes / page_bytes + 3) * page_bytes;
  m_memory[address] = {owner, std::vector(bytes, std::byte{0xa5})};
  return address;
}

uint64_t SimulatedGpu::allocate_for_program(uint64_t bytes, bool on_host, uint64_t misalignment) {
  return reserve(bytes, on_host ? Owner::host : Owner::program, misalignment);
}

void SimulatedGpu::free_for_program(uint64_t address) {
  m_memory.erase(address);
}

std::vector<AddressRange> SimulatedGpu::device_regions() const {
  std::vector<AddressRange> regions;
  for (const auto& [address, memory] : m_memory) {
    if (memory.owner == Owner::program) regions.push_back({address, memory.bytes.size()});
  }
  return regions;
}

std::pair<const uint64_t, SimulatedGpu::Memory>& SimulatedGpu::memory_at(AddressRange range) {
  auto found = m_memory.upper_bound(range.address);
  if (found != m_memory.begin()) {
    --found;
    if (range.end() <= found->first + found->second.bytes.size()) return *found;
  }
  ADD_FAILURE() << "an illegal address: " << range.bytes << " bytes at " << range.address;
  throw Problem("program-fault", "an illegal address.");
}

std::span<std::byte> SimulatedGpu::bytes(AddressRange range) {
  auto& [start, memory] = memory_at(range);
  return {memory.bytes.data() + (range.address - start), range.bytes};
}

SimulatedGpu::Sector SimulatedGpu::load(uint64_t address) {
  const auto& [start, memory] = memory_at({address, sector_bytes});
  const bool is_miss = memory.owner != Owner::host && !m_l2.access(address, false);
  const bool is_tagged = m_window.contains(address);
  ++m_events.loads;
  m_events.misses += is_miss;
  m_events.tagged_loads += is_tagged;
  m_events.tagged_misses += is_tagged && is_miss;
  m_events.host_loads += memory.owner == Owner::host;
  Sector words;
  std::memcpy(&words, memory.bytes.data() + (address - start), sector_bytes);
  return words;
}

void SimulatedGpu::load_by_tma(AddressRange range) {
  memory_at(range);
  for (uint64_t at = range.address; at < range.end(); at += sector_bytes) {
    ++m_events.tma_loads;
    m_events.misses += !m_l2.access(at, false);
  }
}

void SimulatedGpu::ignore_window() {
  m_window = {};
}

void SimulatedGpu::store(uint64_t address, const Sector& words) {
  auto& [start, memory] = memory_at({address, sector_bytes});
  if (memory.owner != Owner::host) m_l2.access(address, true);
  ++m_events.stores;
  m_events.tagged_stores += m_window.contains(address);
  m_events.host_stores += memory.owner == Owner::host;
  std::memcpy(memory.bytes.data() + (address - start), &words, sector_bytes);
}

void SimulatedGpu::run(const Queued& work) {
  m_window = work.window;
  work.code();
}

void SimulatedGpu::advance() {
  std::set<uint64_t> held_up;
  for (auto work = m_outstanding.begin(); work != m_outstanding.end(); ++work) {
    if (held_up.contains(work->stream) || (work->can_end && !work->can_end())) {
      held_up.insert(work->stream);
      continue;
    }
    run(*work);
    m_outstanding.erase(work);
    return advance();
  }
}

void SimulatedGpu::enqueue(uint64_t stream, Code code, std::function<bool()> can_end, AddressRange window) {
  m_outstanding.push_back({stream, std::move(code), std::move(can_end), window});
  advance();
}

void SimulatedGpu::enqueue_own(Code code, AddressRange window) {
  EXPECT_TRUE(m_outstanding.empty()) << "dramlens's work would run beside the program's";
  m_own_work.push_back({0, std::move(code), {}, window});
}

bool SimulatedGpu::is_idle() {
  EXPECT_FALSE(conditions.is_capturing) << "a query would spoil the capture";
  advance();
  return m_outstanding.empty();
}

void SimulatedGpu::finish() {
  EXPECT_FALSE(conditions.is_capturing) << "a barrier would spoil the capture";
  EXPECT_TRUE(m_outstanding.empty()) << "a barrier while the program's work is outstanding can hang";
  for (const Queued& work : std::exchange(m_own_work, {})) run(work);
}

double SimulatedGpu::seconds_of(const std::function<void()>& enqueue) {
  finish();
  m_events = {};
  enqueue();
  finish();
  return conditions.ns_a_sector * (m_events.loads + m_events.stores) / 1e9;
}

void SimulatedGpu::may_fail() {
  ++m_fallible_calls;
  if (m_fallible_calls >= conditions.first_failing_call && m_fallible_calls <= conditions.last_failing_call) {
    throw Problem("cupti-error", "a simulated call failed.");
  }
}

HeldCounters SimulatedGpu::open_counters() {
  may_fail();
  finish();
  if (!conditions.gets_turn) return nullptr;
  EXPECT_FALSE(std::exchange(m_holds_counters, true)) << "the counters are held already";
  return {new Counters(*this), [this](CounterSource* counters) {
            finish();
            delete counters;
            m_holds_counters = false;
          }};
}

void SimulatedGpu::run_empty() {
  enqueue_own([] {});
}

void SimulatedGpu::sweep() {
  ++m_sweeps;
  enqueue_own([this] {
    m_l2.sweep();
    ++m_events.sweeps;
    m_events.loads += 2.0 * l2_bytes / sector_bytes;
  });
}

void SimulatedGpu::read_into_l2(AddressRange range) {
  enqueue_own([this, range] {
    for (uint64_t at = range.address; at + sector_bytes <= range.end(); at += sector_bytes) load(at);
  });
}

uint32_t SimulatedGpu::mirror_one(const MemoryCopy& copy, bool only_counts) {
  std::byte* to = bytes({copy.to, copy.bytes}).data();
  const std::byte* from = bytes({copy.from, copy.bytes}).data();
  uint32_t sectors = 0;
  for (uint64_t at = 0; at < copy.bytes; at += sector_bytes) {
    const uint64_t size = std::min(sector_bytes, copy.bytes - at);
    if (std::memcmp(to + at, from + at, size) == 0) continue;
    ++sectors;
    if (only_counts) continue;
    std::memcpy(to + at, from + at, size);
    // The last of them are enough to leave the cache as all would.
    if (copy.bytes - at <= 4 * l2_bytes) m_l2.access(copy.to + at, true);
  }
  return sectors;
}

void SimulatedGpu::mirror(uint64_t copies, size_t count, uint64_t changed) {
  enqueue_own([this, copies, count, changed] {
    for (size_t i = 0; i < count; ++i) {
      MemoryCopy copy{};
      std::memcpy(&copy, bytes({copies + i * sizeof(copy), sizeof(copy)}).data(), sizeof(copy));
      const uint32_t sectors = mirror_one(copy, changed != 0);
      if (changed == 0) continue;
      uint32_t total = 0;
      std::byte* place = bytes({changed + i * sizeof(total), sizeof(total)}).data();
      std::memcpy(&total, place, sizeof(total));
      total += sectors;
      std::memcpy(place, &total, sizeof(total));
    }
  });
}

void SimulatedGpu::survey(uint64_t rows, size_t parts, size_t targets) {
  enqueue_own([=, this] {
    std::vector<SurveyRow> table(parts + targets);
    const std::span<std::byte> stored = bytes({rows, table.size() * sizeof(SurveyRow)});
    std::memcpy(table.data(), stored.data(), stored.size());
    for (SurveyRow& part : std::span(table).first(parts)) {
      const auto* contents = reinterpret_cast<const char*>(bytes({part.address, part.bytes}).data());
      part.found = std::hash<std::string_view>()({contents, part.bytes});
      for (uint64_t at = -part.address % 8, word = 0; targets != 0 && at + 8 <= part.bytes; at += 8) {
        std::memcpy(&word, contents + at, 8);
        if (word < table[parts].address || word > m_next_address) continue;
        for (SurveyRow& target : std::span(table).last(targets)) target.found |= word - target.address < target.bytes;
      }
    }
    std::memcpy(stored.data(), table.data(), stored.size());
  });
}

uint64_t SimulatedGpu::spare_bytes() {
  return conditions.spare_bytes - std::min(conditions.spare_bytes, m_held_bytes);
}

std::unique_ptr<Block> SimulatedGpu::allocate(uint64_t bytes) {
  may_fail();
  EXPECT_TRUE(m_outstanding.empty()) << "an allocation may wait for the program's work";
  return std::make_unique<OwnBlock>(*this, bytes);
}

void SimulatedGpu::upload(uint64_t address, std::span<const std::byte> source) {
  finish();
  std::memcpy(bytes({address, source.size()}).data(), source.data(), source.size());
}

void SimulatedGpu::download(uint64_t address, std::span<std::byte> target) {
  finish();
  std::memcpy(target.data(), bytes({address, target.size()}).data(), target.size());
}

}  // namespace dramlens::record
