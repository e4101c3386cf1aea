// A synthetic device for the study logic. It fails the running test when it is used in a way that would hang a real
// one, or that touches memory which is not allocated.
#pragma once

#include <array>
#include <chrono>
#include <list>
#include <map>

#include "record/study/gpu.h"
#include "tests/unit/record/study/simulated_l2.h"

namespace dramlens::record {

class SimulatedGpu final : public Gpu {
 public:
  static constexpr uint64_t l2_bytes = 16384;
  // In every range, whatever ran.
  static constexpr double read_floor = 768;
  // The sectors loaded and stored. It takes two passes.
  static constexpr Counter users_metric{"synthetic__sectors.sum"};

  using Sector = std::array<uint32_t, 8>;
  using Code = std::function<void()>;

  // What a test may change, at any time.
  struct Conditions {
    uint64_t spare_bytes = uint64_t{1} << 30U;
    size_t ranges_in_first_pass = 96;
    size_t ranges_in_later_passes = 24;
    size_t ranges_when_wide = 1024;
    size_t spare_turns_when_wide = 3;  // of the first pass
    bool starts_wide = false;
    bool counts_users_metric = false;
    bool has_one_pass = false;
    bool is_shared = false;
    bool gets_turn = true;
    bool is_capturing = false;
    bool took_pageable_memory = false;
    double ns_a_sector = 1;
    double host_ns_in_a_range = 3000;
    std::chrono::milliseconds next_pass_starts_in{};
    size_t outlier_period = 0;             // another client adds 100 KB to one range in so many
    size_t first_raised_range = SIZE_MAX;  // from this one on, 44 ranges have 2 KB more written
    double write_floor = 1280;             // in every range, whatever ran
    double written_by_a_sweep = 0;         // of its own, as launching it dirties lines
    // Calls to the counters and allocations are numbered together, from 1. Those in this span throw.
    size_t first_failing_call = SIZE_MAX;
    size_t last_failing_call = SIZE_MAX;
  } conditions;

  SimulatedGpu();

  // For the program.
  uint64_t allocate_for_program(uint64_t bytes, bool on_host = false, uint64_t misalignment = 0);
  void free_for_program(uint64_t address);
  std::vector<AddressRange> device_regions() const;
  std::span<std::byte> bytes(AddressRange range);
  // Runs as soon as earlier work in its stream has, and `can_end` holds or is empty.
  void enqueue(uint64_t stream, Code code, std::function<bool()> can_end, AddressRange window);
  // In dramlens's stream. Nothing there runs before something waits for it, so a missing wait changes the results.
  void enqueue_own(Code code, AddressRange window = {});

  // For kernels.
  Sector load(uint64_t address);
  // It ignores windows, and the threads do not see it.
  void load_by_tma(AddressRange range);
  // For the rest of this kernel, as accesses with an eviction policy of their own do.
  void ignore_window();
  void store(uint64_t address, const Sector& sector);

  uint64_t held_bytes() const { return m_held_bytes; }
  bool holds_counters() const { return m_holds_counters; }
  bool is_timing_paused() const { return m_is_timing_paused; }
  size_t fallible_calls() const { return m_fallible_calls; }
  size_t ranges() const { return m_ranges; }
  size_t sweeps() const { return m_sweeps; }
  size_t passes_started() const { return m_passes_started; }

  const Device& device() const override { return m_device; }
  bool is_idle() override;
  bool is_off_limits() const override { return conditions.is_capturing; }
  bool is_shared() const override { return conditions.is_shared; }
  bool took_pageable_memory() const override { return conditions.took_pageable_memory; }
  HeldCounters open_counters() override;
  void pause_timing(bool paused) override { m_is_timing_paused = paused; }
  void time_next_work() override {}
  void hold_program() override {}
  void release_program() override {}
  void run_empty() override;
  void sweep() override;
  void read_into_l2(AddressRange range) override;
  void mirror(uint64_t copies, size_t count, uint64_t changed) override;
  void survey(uint64_t rows, size_t parts, size_t targets) override;
  void finish() override;
  double seconds_of(const std::function<void()>& enqueue) override;
  void unpin() override {}
  void repin() override {}
  uint64_t spare_bytes() override;
  std::unique_ptr<Block> allocate(uint64_t bytes) override;
  std::unique_ptr<Block> allocate_table(uint64_t bytes) override { return allocate(bytes); }
  void upload(uint64_t address, std::span<const std::byte> bytes) override;
  void download(uint64_t address, std::span<std::byte> bytes) override;

 private:
  class Counters;
  class OwnBlock;
  enum class Owner { program, host, dramlens };
  struct Memory {
    Owner owner;
    std::vector<std::byte> bytes;
  };
  struct Queued {
    uint64_t stream;
    Code code;
    std::function<bool()> can_end;
    AddressRange window;
  };
  // Since the range began; all but the sweeps in sectors.
  struct Events {
    double loads, tma_loads, stores, misses, tagged_loads, tagged_stores, tagged_misses, host_loads, host_stores;
    double sweeps;
  };

  uint64_t reserve(uint64_t bytes, Owner owner, uint64_t misalignment);
  std::pair<const uint64_t, Memory>& memory_at(AddressRange range);
  void advance();
  void run(const Queued& work);
  uint32_t mirror_one(const MemoryCopy& copy, bool only_counts);
  void may_fail();

  Device m_device;
  SimulatedL2 m_l2{l2_bytes};
  std::map<uint64_t, Memory> m_memory;
  uint64_t m_next_address = uint64_t{1} << 54U;  // so that no two counting words look like an address
  std::list<Queued> m_outstanding;
  std::vector<Queued> m_own_work;
  AddressRange m_window;
  Events m_events{};
  uint64_t m_held_bytes = 0;
  bool m_holds_counters = false;
  bool m_is_timing_paused = false;
  size_t m_fallible_calls = 0;
  size_t m_ranges = 0;
  size_t m_sweeps = 0;
  size_t m_passes_started = 0;
};

}  // namespace dramlens::record
