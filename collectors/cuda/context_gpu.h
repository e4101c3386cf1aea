// The real Gpu. Its context must be current for every call, and when it is destroyed.
#pragma once

#include <map>
#include <optional>

#include "collectors/cuda/outstanding_work.h"
#include "collectors/cuda/study_kernels.h"
#include "collectors/cupti/activity.h"
#include "collectors/cupti/range_counters.h"
#include "config/options/settings.h"
#include "record/program/program_state.h"
#include "record/safety/gate_progress.h"
#include "record/store/store.h"
#include "record/study/gpu.h"
#include "record/study/gpu_lock.h"

namespace dramlens::collectors {

// What all contexts share.
struct Services {
  const config::Settings& settings;
  record::ProgramState& program;
  record::Store& store;
  ActivityTracing& activity;
  record::GateProgress& gate;
};

class ContextGpu final : public record::Gpu {
 public:
  ContextGpu(const Services& services, CUcontext context, Device& device, OutstandingWork& outstanding,
             const std::optional<CUaccessPolicyWindow>& persisting_window);

  const Device& device() const override { return m_device; }
  bool is_idle() override { return m_outstanding.is_idle(); }
  bool is_off_limits() const override { return m_services.program.is_off_limits(); }
  bool is_shared() const override { return m_is_shared; }
  bool took_pageable_memory() const override;
  record::HeldCounters open_counters() override;
  void pause_timing(bool paused) override;
  void time_next_work() override { m_services.activity.set_wanted(true); }
  void hold_program() override;
  void release_program() override { m_services.gate.allow_passing(); }
  void run_empty() override { kernels().run_empty(); }
  void sweep() override;
  void read_into_l2(AddressRange range) override { kernels().sweep(range.address, range.bytes); }
  void mirror(uint64_t copies, size_t count, uint64_t changed) override { kernels().mirror(copies, count, changed); }
  void survey(uint64_t rows, size_t parts, size_t targets) override { kernels().survey(rows, parts, targets); }
  void finish() override;
  double seconds_of(const std::function<void()>& enqueue) override;
  void unpin() override;
  void repin() override;
  uint64_t spare_bytes() override;
  std::unique_ptr<record::Block> allocate(uint64_t bytes) override;
  std::unique_ptr<record::Block> allocate_table(uint64_t bytes) override;
  void upload(uint64_t address, std::span<const std::byte> bytes) override;
  void download(uint64_t address, std::span<std::byte> bytes) override;

  CUstream stream() { return kernels().stream(); }
  void look_for_others();
  // For an object that will never be destroyed: lets others have the GPU to themselves.
  void leave();

  uint64_t held_bytes() const;
  bool holds(uint64_t address) const;
  // Whether the program's allocation of this size could fail for what dramlens holds.
  bool is_in_the_way_of(uint64_t bytes);
  // The call that is being made will allocate this much, so dramlens leaves it free.
  void set_headroom(uint64_t bytes) { m_headroom = bytes; }
  // With the GPU idle.
  void free_scratch() { m_scratch.reset(); }

 private:
  class OwnBlock;
  class OwnTable;

  StudyKernels& kernels();
  void plan_counters();
  bool take_turn();
  uint64_t free_bytes();

  Services m_services;
  CUcontext m_context;
  Device& m_device;
  OutstandingWork& m_outstanding;
  const std::optional<CUaccessPolicyWindow>& m_persisting;
  record::GpuLock m_lock;
  std::chrono::milliseconds m_turn_limit = std::chrono::seconds(20);
  bool m_is_shared = false;
  std::map<uint64_t, uint64_t> m_blocks;  // their sizes, by address
  uint64_t m_surely_free_bytes = 0;
  uint64_t m_headroom = 0;
  std::optional<CounterPlan> m_plan;
  std::optional<StudyKernels> m_kernels;
  std::unique_ptr<record::Block> m_scratch;
  bool m_second_half = false;
};

}  // namespace dramlens::collectors
