// One CUDA context, as the study logic sees it. No CUDA here, so that it can be simulated.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "base/address_range.h"
#include "profile/profile.h"
#include "record/study/counter_source.h"
#include "record/study/kernel_arguments.h"

namespace dramlens::record {

// Device memory of dramlens's own. Freeing it waits for the GPU, so destroy it only while that is idle.
class Block {
 public:
  virtual ~Block() = default;
  virtual uint64_t address() const = 0;
};

using HeldCounters = std::unique_ptr<CounterSource, std::function<void(CounterSource*)>>;

// Methods throw a Problem when the context has failed. From open_counters down, they need an idle GPU.
class Gpu {
 public:
  virtual ~Gpu() = default;

  virtual const Device& device() const = 0;
  // Whether all of the program's work has ended. It never waits.
  virtual bool is_idle() = 0;
  // While the program captures a graph or makes a context, not even is_idle may be asked.
  virtual bool is_off_limits() const = 0;
  // Whether another process or context also wants this GPU's counters.
  virtual bool is_shared() const = 0;
  // Whether the GPU may have moved ordinary host memory to itself, where no counter tells it from device memory.
  virtual bool took_pageable_memory() const = 0;

  // Null if the turn for a shared GPU did not come in time.
  virtual HeldCounters open_counters() = 0;
  virtual void pause_timing(bool paused) = 0;
  // Also if the known step would have left it untimed.
  virtual void time_next_work() = 0;
  // Between these, no call of the program gets through, however long it takes. Throws if one has got through already.
  virtual void hold_program() = 0;
  virtual void release_program() = 0;

  // These enqueue work of dramlens's own, in order. finish() waits for it.
  virtual void run_empty() = 0;
  // Evicts everything but persisting lines from L2, and leaves nothing dirty.
  virtual void sweep() = 0;
  virtual void read_into_l2(AddressRange range) = 0;
  // `copies` holds `count` MemoryCopy. With `changed`, counts the sectors that differ in each; else makes them equal.
  virtual void mirror(uint64_t copies, size_t count, uint64_t changed) = 0;
  // `rows` holds SurveyRow: the parts, which get their hashes, and then the targets, which get 1 if a part points
  // there.
  virtual void survey(uint64_t rows, size_t parts, size_t targets) = 0;
  virtual void finish() = 0;
  // How long the work that `enqueue` adds takes, once earlier work has ended. It waits for both.
  virtual double seconds_of(const std::function<void()>& enqueue) = 0;

  // Makes the program's persisting lines evictable, if it has any, and brings them back.
  virtual void unpin() = 0;
  virtual void repin() = 0;

  // How much more dramlens may allocate.
  virtual uint64_t spare_bytes() = 0;
  virtual std::unique_ptr<Block> allocate(uint64_t bytes) = 0;
  // For addresses, and wiped when it is freed. The driver hands small blocks on as they are, and in the program's
  // memory those addresses would pass for its own pointers.
  virtual std::unique_ptr<Block> allocate_table(uint64_t bytes) = 0;
  virtual void upload(uint64_t address, std::span<const std::byte> bytes) = 0;
  virtual void download(uint64_t address, std::span<std::byte> bytes) = 0;
};

class ProgramHeld {
 public:
  explicit ProgramHeld(Gpu& gpu) : m_gpu(gpu) { gpu.hold_program(); }
  ~ProgramHeld() { m_gpu.release_program(); }
  ProgramHeld(const ProgramHeld&) = delete;
  ProgramHeld& operator=(const ProgramHeld&) = delete;

 private:
  Gpu& m_gpu;
};

}  // namespace dramlens::record
