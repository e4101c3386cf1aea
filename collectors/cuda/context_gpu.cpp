#include "collectors/cuda/context_gpu.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <thread>

#include "collectors/cuda/device_facts.h"
#include "record/safety/process_probes.h"

namespace dramlens::collectors {
namespace {

using namespace std::chrono_literals;

// For the driver's own needs: code, local memory, and whatever it allocates beside the program.
constexpr uint64_t reserved_bytes = uint64_t{512} << 20U;

// A snapshot of a whole GPU takes 0.1 s.
constexpr auto longest_own_work = 8s;

// Wide passes take 0.7 GB of host memory. A process that has about as much already, as a framework's does, can spare
// it.
size_t ranges_in_a_pass(config::Mode mode, bool is_held_briefly) {
  constexpr long large_process_kib = 600'000;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const bool is_sparing = mode == config::Mode::explain && usage.ru_maxrss < large_process_kib;
  return is_sparing || is_held_briefly ? RangeCounters::narrow : RangeCounters::wide;
}

// The contexts of this process that hold a turn, which the gate guards.
std::vector<const ContextGpu*>& turn_holders() {
  static auto& holders = *new std::vector<const ContextGpu*>();
  return holders;
}

// The driver clears freed memory in the background, and the launches that are counted meanwhile would get those writes.
// On an H200 it wrote about 550 GB/s.
void await_clearing(uint64_t bytes) {
  std::this_thread::sleep_for(std::chrono::duration<double>(static_cast<double>(bytes) / 300e9));
}

}  // namespace

class ContextGpu::OwnBlock : public record::Block {
 public:
  OwnBlock(uint64_t bytes, std::map<uint64_t, uint64_t>& blocks) : m_memory(bytes), m_blocks(blocks) {
    m_blocks[address()] = bytes;
  }
  ~OwnBlock() override {
    const uint64_t bytes = m_blocks.extract(address()).mapped();
    { const DeviceMemory freed = std::move(m_memory); }
    await_clearing(bytes);
  }
  OwnBlock(const OwnBlock&) = delete;
  OwnBlock& operator=(const OwnBlock&) = delete;

  uint64_t address() const override { return m_memory.get(); }

 private:
  DeviceMemory m_memory;
  std::map<uint64_t, uint64_t>& m_blocks;
};

class ContextGpu::OwnTable final : public OwnBlock {
 public:
  OwnTable(uint64_t bytes, std::map<uint64_t, uint64_t>& blocks, CUstream stream)
      : OwnBlock(bytes, blocks), m_bytes(bytes), m_stream(stream) {}
  // NOLINTNEXTLINE(bugprone-exception-escape): the driver is open.
  ~OwnTable() override {
    driver().cuMemsetD8Async(address(), 0, m_bytes, m_stream);
    driver().cuStreamSynchronize(m_stream);
  }
  OwnTable(const OwnTable&) = delete;
  OwnTable& operator=(const OwnTable&) = delete;

 private:
  uint64_t m_bytes;
  CUstream m_stream;
};

ContextGpu::ContextGpu(const Services& services, CUcontext context, Device& device, OutstandingWork& outstanding,
                       const std::optional<CUaccessPolicyWindow>& persisting_window)
    : m_services(services),
      m_context(context),
      m_device(device),
      m_outstanding(outstanding),
      m_persisting(persisting_window),
      m_lock(device.uuid) {
  look_for_others();
}

void ContextGpu::look_for_others() {
  m_is_shared = m_lock.are_others_present();
  if (!m_is_shared) return;
  m_services.store.recorder.notice(
      "shared-gpu",
      "several processes or contexts use one GPU, and only one can hold its counters. They take turns to study their "
      "kernels, nothing is counted live, and one's traffic may be in another's figures. Give each its own GPU to "
      "avoid that.");
}

void ContextGpu::leave() {
  m_lock.leave();
  std::erase(turn_holders(), this);
}

bool ContextGpu::took_pageable_memory() const {
  return device_attribute(m_device.ordinal, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS) != 0 &&
         (device_attribute(m_device.ordinal, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES) != 0 ||
          record::has_pages_away_from_host());
}

void ContextGpu::plan_counters() {
  const config::Settings& settings = m_services.settings;
  record::Recorder& recorder = m_services.store.recorder;
  require_counter_support(m_device.ordinal);
  m_device.chip = chip_name(m_device.ordinal);
  recorder.set_chip(m_device.id, m_device.chip);
  const bool studies = settings.mode == config::Mode::explain;
  if (studies && !cupti().has_all_counters()) {
    recorder.notice("cupti-version", cupti().path +
                                         " is from before CUDA 12.9, so ledgers lack instruction fetches. Set "
                                         "CUDA_HOME to a newer toolkit.");
  }
  if (const auto known = studies && settings.metrics.empty() ? known_study_sets(m_device.chip) : std::nullopt) {
    if (m_plan.emplace(*known).passes.size() == known->groups.size()) return;
    m_plan.reset();
  }
  const CounterSets sets =
      studies ? study_sets(m_device.chip, settings.metrics) : single_pass_sets(m_device.chip, settings.metrics);
  for (const Problem& problem : sets.problems) recorder.notice(problem.id, problem.what());
  m_plan.emplace(sets);
}

record::HeldCounters ContextGpu::open_counters() {
  const config::Settings& settings = m_services.settings;
  if (!m_plan) plan_counters();
  kernels();

  // Another context of this process cannot end its turn while we wait inside the gate.
  const auto is_sibling = [this](const ContextGpu* holder) { return &holder->m_device == &m_device; };
  if (std::ranges::any_of(turn_holders(), is_sibling)) return nullptr;
  if (!take_turn()) return nullptr;
  turn_holders().push_back(this);
  const auto give_back = [this](record::CounterSource* counters) {
    delete counters;
    m_lock.end_turn();
    std::erase(turn_holders(), this);
  };
  try {
    return {new RangeCounters(m_context, *m_plan,
                              ranges_in_a_pass(settings.mode, m_is_shared || m_services.program.came_late)),
            give_back};
  } catch (...) {
    give_back(nullptr);
    throw;
  }
}

bool ContextGpu::take_turn() {
  const record::ProgramHeld held(*this);
  if (m_lock.take_turn(m_turn_limit)) return true;
  // The holder's kernel may be waiting for ours, so one long wait in vain is enough.
  m_turn_limit = 500ms;
  return false;
}

void ContextGpu::hold_program() {
  if (!m_services.gate.forbid_passing()) throw Problem("lost-track", "a study was given up: the program had gone on.");
}

void ContextGpu::finish() {
  // The program must not go on before it has its memory back.
  if (m_services.gate.is_unpassable()) return check(driver().cuStreamSynchronize(stream()));
  const auto deadline = std::chrono::steady_clock::now() + longest_own_work;
  for (;;) {
    const CUresult result = driver().cuStreamQuery(stream());
    if (result != CUDA_ERROR_NOT_READY) return check(result);
    if (std::chrono::steady_clock::now() < deadline) continue;
    throw Problem("gpu-blocked",
                  "dramlens's own work on the GPU did not end, so counting stops. Something that it cannot see holds "
                  "the context up; --mode sample needs no such work.");
  }
}

double ContextGpu::seconds_of(const std::function<void()>& enqueue) {
  finish();
  const auto start = std::chrono::steady_clock::now();
  enqueue();
  finish();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void ContextGpu::pause_timing(bool paused) {
  paused ? m_services.activity.pause() : m_services.activity.resume();
}

StudyKernels& ContextGpu::kernels() {
  if (!m_kernels) {
    m_kernels.emplace(m_device.sm_count);
    uint32_t stream_id = 0;
    check(cupti().cuptiGetStreamIdEx(m_context, m_kernels->stream(), 0, &stream_id));
    m_services.store.times.ignore_stream(stream_id);
  }
  return *m_kernels;
}

void ContextGpu::sweep() {
  // Reading L2's size is not enough. The halves alternate, so that no sweep finds the last one's lines.
  const uint64_t half = 2 * m_device.l2_bytes;
  if (!m_scratch) {
    if (free_bytes() < 2 * half + reserved_bytes / 8 + m_headroom) {
      throw Problem("device-memory", fmt::format("flushing L2 takes {} MB of device memory, and the program left less, "
                                                 "so counting stops. --mode live needs none.",
                                                 2 * half / 1'000'000));
    }
    m_scratch = allocate(2 * half);
  }
  m_second_half = !m_second_half;
  kernels().sweep(m_scratch->address() + (m_second_half ? half : 0), half);
}

void ContextGpu::unpin() {
  if (!m_persisting) return;
  finish();
  check(driver().cuCtxResetPersistingL2Cache());
}

void ContextGpu::repin() {
  if (!m_persisting) return;
  const auto address = reinterpret_cast<uint64_t>(m_persisting->base_ptr);
  const record::Allocation* allocation = m_services.program.memory.find(address);
  if (allocation == nullptr || allocation->kind != record::MemoryKind::device) return;
  const uint64_t bytes = std::min<uint64_t>(m_persisting->num_bytes, m_services.program.memory.extent(address).bytes);
  kernels().sweep(address, bytes, &*m_persisting);
}

uint64_t ContextGpu::free_bytes() {
  size_t free = 0;
  size_t total = 0;
  check(driver().cuMemGetInfo(&free, &total));
  return free;
}

uint64_t ContextGpu::spare_bytes() {
  // Another process cannot ask for its memory back.
  const uint64_t free = m_is_shared || !m_device.other_processes.empty() ? free_bytes() / 4 : free_bytes();
  return free - std::min(free, reserved_bytes + 4 * m_device.l2_bytes + m_headroom);
}

uint64_t ContextGpu::held_bytes() const {
  uint64_t total = 0;
  for (const auto& [address, bytes] : m_blocks) total += bytes;
  return total;
}

bool ContextGpu::holds(uint64_t address) const {
  const auto next = m_blocks.upper_bound(address);
  return next != m_blocks.begin() && address - std::prev(next)->first < std::prev(next)->second;
}

bool ContextGpu::is_in_the_way_of(uint64_t bytes) {
  const uint64_t needed = bytes + reserved_bytes / 8;
  // Asking takes longer than a stream-ordered allocation does, so ask only once half of what was free may be gone.
  if (m_surely_free_bytes < needed) {
    const uint64_t free = free_bytes();
    if (free < needed) return true;
    m_surely_free_bytes = std::max(free / 2, needed);
  }
  m_surely_free_bytes -= bytes;
  return false;
}

std::unique_ptr<record::Block> ContextGpu::allocate(uint64_t bytes) {
  m_surely_free_bytes = 0;
  return std::make_unique<OwnBlock>(bytes, m_blocks);
}

std::unique_ptr<record::Block> ContextGpu::allocate_table(uint64_t bytes) {
  m_surely_free_bytes = 0;
  return std::make_unique<OwnTable>(bytes, m_blocks, stream());
}

void ContextGpu::upload(uint64_t address, std::span<const std::byte> bytes) {
  check(driver().cuMemcpyHtoDAsync(address, bytes.data(), bytes.size(), stream()));
  finish();
}

void ContextGpu::download(uint64_t address, std::span<std::byte> bytes) {
  check(driver().cuMemcpyDtoHAsync(bytes.data(), address, bytes.size(), stream()));
  finish();
}

}  // namespace dramlens::collectors
