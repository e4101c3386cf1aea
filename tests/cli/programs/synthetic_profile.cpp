// synthetic_profile FILE < PLAN: writes the profile of a made-up run, so that tests know every figure by arithmetic.
//
// PLAN is JSON: {kernels: [{name, loaded, stored, stride, launches, ns, grid, nvtx, studied, only_total}], command,
// rank, world_size, complete, start_unix_ns, single_launches, jitter}. A kernel loads `loaded` bytes and reads `stride`
// times as many from DRAM. What it stores reaches DRAM in the drain, or in a live launch. Each reading is off by at
// most `jitter` of it. With `only_total`, "cold" or "live", it has that one figure, as an imported file may.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <random>

#include "profile/counters.h"
#include "profile/profile_file.h"

namespace dramlens {
namespace {

using Json = nlohmann::json;
using Readings = std::vector<std::pair<Counter, double>>;  // in bytes
using namespace counter;

constexpr Id gpu = 1;
constexpr size_t study_repeats = 3;
constexpr size_t bucket_count = 2000;

struct Kernel {
  double loaded = 0;
  double read = 0;
  double stored = 0;
  int64_t ns = 0;
};

// JSON cannot hold invalid UTF-8, so U+FFFD stands for the byte 0xff.
std::string raw_text(const Json& object, const char* field) {
  const std::string replacement = "\ufffd";
  std::string text = object.value(field, "");
  for (size_t at = text.find(replacement); at != std::string::npos; at = text.find(replacement)) {
    text.replace(at, replacement.size(), "\xff");
  }
  return text;
}

Readings one_pass(const Kernel& kernel, double read, double written) {
  return {{dram_read, read},       {dram_write, written},      {duration, static_cast<double>(kernel.ns)},
          {l2_reads, kernel.read}, {l2_writes, kernel.stored}, {l2_reductions, 0},
          {l2_atomics, 0},         {host_access, 0},           {peer_access, 0},
          {ecc_fills, 0}};
}

Readings every_pass(const Kernel& kernel) {
  Readings readings = one_pass(kernel, kernel.read, 0);
  readings.insert(readings.end(), {{loaded, kernel.loaded},
                                   {stored, kernel.stored},
                                   {l1_loads, kernel.read},
                                   {l1_stores, kernel.stored},
                                   {l2_read_misses, kernel.read}});
  for (const Counter& unused :
       {loaded_async, l1_load_hits, local_load_misses, local_stores, tma_loads, tma_stores, texture_loads, host_reads,
        far_hits, promoted, reduction_misses, atomic_misses, constant_misses}) {
    readings.emplace_back(unused, 0);
  }
  for (const Counter& operation : operations) readings.emplace_back(operation, std::floor(kernel.loaded / 64) * 4);
  return readings;
}

class Builder {
 public:
  explicit Builder(const Json& plan) : m_jitter(plan.value("jitter", 0.0)) {
    describe_process(plan);
    measure(observe(0, Method::live), Role::live, one_pass({}, 0, 0), study_repeats);
    study(0, {});
    for (const Json& kernel : plan.at("kernels")) add_kernel(kernel);
    add_launches(plan.value("single_launches", size_t{1000}));
  }

  [[nodiscard]] const Profile& profile() const { return m_profile; }

 private:
  void describe_process(const Json& plan) {
    Process& process = m_profile.process;
    process = {.tool_version = DRAMLENS_VERSION, .mode = "explain", .run_id = "synthetic", .host = "synthetic"};
    process.command = raw_text(plan, "command");
    process.complete = plan.value("complete", true);
    const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
    process.start_unix_ns = plan.value("start_unix_ns", now.count());
    if (plan.contains("rank")) {
      process.rank = plan.at("rank").get<int>();
      process.world_size = plan.at("world_size").get<int>();
    }
    process.pid = 1000 + process.rank.value_or(0);
    m_profile.devices = {{.id = gpu,
                          .name = "Synthetic GPU",
                          .uuid = "GPU-synthetic-" + std::to_string(process.pid),
                          .compute_major = 9,
                          .sm_count = 100,
                          .sm_clock_khz = 2'000'000,
                          .memory_clock_khz = 2'500'000,
                          .memory_bus_bits = 4096,
                          .l2_bytes = 50 << 20,
                          .l2_partitions = 2}};
  }

  Id observe(Id shape, Method method) {
    const auto id = static_cast<Id>(m_profile.observations.size() + 1);
    m_profile.observations.push_back({.id = id, .device = gpu, .shape = shape, .method = method});
    return id;
  }

  void measure(Id observation, Role role, const Readings& readings, size_t times, Id window = 0) {
    Measurement& measurement = m_profile.measurements.emplace_back(Measurement{observation, role, window});
    std::uniform_real_distribution<double> error(1 - m_jitter, 1 + m_jitter);
    for (const auto& [counter, bytes] : readings) {
      Series& series = measurement.counters[counter.name];
      for (size_t i = 0; i < times; ++i) series.add(std::round(bytes / counter.scale * error(m_random)));
    }
  }

  void add_buffer(Id observation, uint32_t argument, double read, double written) {
    const auto id = static_cast<Id>(m_profile.windows.size() + 1);
    m_profile.windows.push_back({.id = id,
                                 .observation = observation,
                                 .argument = argument,
                                 .argument_offset = 8 * argument,
                                 .name = argument == 0 ? "input" : "output",
                                 .address = uint64_t{argument + 1} << 40,
                                 .bytes = static_cast<uint64_t>(read + written),
                                 .changed_bytes = written});
    measure(observation, Role::tagged,
            {{tagged_reads, read}, {tagged_writes, written}, {tagged_misses, read}, {tagged_far_hits, 0}}, 1, id);
  }

  void study(Id shape, const Kernel& kernel) {
    const Id observation = observe(shape, Method::replay);
    measure(observation, Role::cold, every_pass(kernel), study_repeats);
    measure(observation, Role::drain, {{dram_write, kernel.stored}}, study_repeats);
    measure(observation, Role::warm, one_pass(kernel, 0, 0), study_repeats);
    if (shape == 0) return;
    m_profile.observations.back().changed_bytes = kernel.stored;
    add_buffer(observation, 0, kernel.read, 0);
    add_buffer(observation, 1, 0, kernel.stored);
  }

  Id nvtx_id(const std::string& path) {
    if (path.empty()) return 0;
    const auto [entry, added] = m_nvtx_ids.try_emplace(path, m_nvtx_ids.size() + 1);
    if (added) m_profile.nvtx_paths.push_back({entry->second, path});
    return entry->second;
  }

  void add_kernel(const Json& plan) {
    const double asked = plan.value("loaded", 0.0);
    const Kernel kernel{asked, asked * plan.value("stride", 1), plan.value("stored", 0.0), plan.value("ns", 100'000)};
    const int64_t launches = plan.value("launches", 10);
    const bool studied = plan.value("studied", true);
    const auto shape = static_cast<Id>(m_profile.shapes.size() + 1);
    m_profile.shapes.push_back({.id = shape,
                                .device = gpu,
                                .name = raw_text(plan, "name"),
                                .grid = {plan.value("grid", 1024U), 1, 1},
                                .block = {256, 1, 1},
                                .unstudied_reason = studied ? "" : "the plan left it out"});
    m_profile.tallies.push_back({.shape = shape,
                                 .nvtx = nvtx_id(raw_text(plan, "nvtx")),
                                 .launches = static_cast<uint64_t>(launches),
                                 .total_ns = launches * kernel.ns,
                                 .min_ns = kernel.ns,
                                 .max_ns = kernel.ns});
    m_profile.process.duration_ns += launches * kernel.ns;
    if (plan.contains("only_total")) {
      return measure(observe(shape, Method::imported), plan.at("only_total") == "cold" ? Role::cold : Role::live,
                     {{dram_total, kernel.read + kernel.stored}}, launches);
    }
    measure(observe(shape, Method::live), Role::live, one_pass(kernel, kernel.read, kernel.stored),
            std::min<size_t>(launches, Series::max_samples));
    if (studied) study(shape, kernel);
  }

  // The kernels take turns. Past the cap, launches are only counted, in stretches of the run.
  void add_launches(size_t cap) {
    int64_t now = 0;
    uint64_t left = 0;
    for (const Tally& tally : m_profile.tallies) left += tally.launches;
    for (uint64_t turn = 0; left > 0 && m_profile.launches.size() < cap; ++turn) {
      for (const Tally& tally : m_profile.tallies) {
        if (turn >= tally.launches) continue;
        m_profile.launches.push_back({tally.shape, tally.nvtx, 7, now, tally.min_ns});
        now += tally.min_ns;
        --left;
      }
    }
    const int64_t stretch = (m_profile.process.duration_ns - now) / static_cast<int64_t>(bucket_count);
    for (size_t i = 0; left > 0 && i < bucket_count; ++i, now += stretch) {
      const uint64_t launches = left / (bucket_count - i);
      m_profile.buckets.push_back({.device = gpu, .start_ns = now, .duration_ns = stretch, .launches = launches});
      left -= launches;
    }
  }

  Profile m_profile;
  double m_jitter;
  std::mt19937 m_random;
  std::map<std::string, Id> m_nvtx_ids;
};

}  // namespace
}  // namespace dramlens

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw std::runtime_error("usage: synthetic_profile FILE < PLAN");
    dramlens::ProfileWriter(argv[1]).commit(dramlens::Builder(nlohmann::json::parse(std::cin)).profile());
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "synthetic_profile: %s\n", error.what());
    return 1;
  }
}
