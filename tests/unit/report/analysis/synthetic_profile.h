// Made-up profiles, for situations that no recording shows. None of this came from a GPU.
#pragma once

#include "profile/counters.h"
#include "tests/unit/report/analysis/report_lookup.h"

namespace dramlens::report {

using Bytes = std::initializer_list<std::pair<Counter, double>>;

inline constexpr double mb = 1e6;

struct SyntheticProfile : Profile {
  explicit SyntheticProfile(std::optional<int> rank = std::nullopt, const std::string& gpu = "GPU-0") {
    process = {.mode = "explain", .host = "node", .rank = rank, .command = "synthetic", .complete = true};
    devices = {{.id = 1, .name = "Synthetic GPU", .uuid = gpu, .l2_bytes = 50 << 20}};
  }

  Id add_shape(Shape shape, uint64_t launches = 10, int64_t each_ns = 100'000) {
    shape.id = shapes.size() + 1;
    shape.device = 1;
    shapes.push_back(shape);
    tallies.push_back({shape.id, 0, launches, 0, each_ns * static_cast<int64_t>(launches), each_ns, each_ns});
    return shape.id;
  }

  void observe(Id shape, Method method) {
    observations.push_back({static_cast<Id>(observations.size() + 1), 1, shape, method});
  }

  // For the latest observation.
  void measure(Role role, Bytes readings, uint64_t launches = 10) {
    measurements.push_back({observations.back().id, role, 0, {}});
    for (const auto& [counter, bytes] : readings) {
      Series& series = measurements.back().counters[counter.name];
      for (uint64_t i = 0; i < launches; ++i) series.add(bytes / counter.scale);
    }
  }

  void count_live(Id shape, double read, double stored, double written, uint64_t launches = 10) {
    using namespace counter;
    observe(shape, Method::live);
    measure(Role::live,
            {{dram_read, read},
             {l2_reads, read},
             {l2_writes, stored},
             {l2_reductions, 0},
             {l2_atomics, 0},
             {dram_write, written}},
            launches);
  }

  void study(Id shape, Bytes cold, double drained = 0) {
    observe(shape, Method::replay);
    measure(Role::cold, cold);
    measure(Role::drain, {{counter::dram_write, drained}});
  }
};

inline const ClientTraffic& client(const std::vector<ClientTraffic>& clients, const std::string& name) {
  return clients.at(std::ranges::find(clients, name, &ClientTraffic::client) - clients.begin());
}

// Of 8 MB read and 4 MB stored, with the counters that make a ledger whole.
inline SyntheticProfile streaming(double dram_reads, double drained) {
  using namespace counter;
  SyntheticProfile profile;
  profile.study(profile.add_shape({.name = "stream"}),
                {{dram_read, dram_reads},
                 {dram_write, 0},
                 {loaded, 8 * mb},
                 {l1_loads, 8 * mb},
                 {l1_load_hits, 0},
                 {l2_reads, 8 * mb},
                 {l2_read_misses, 8 * mb},
                 {promoted, 0},
                 {constant_misses, 0},
                 {stored, 4 * mb},
                 {l1_stores, 4 * mb},
                 {l2_writes, 4 * mb}},
                drained);
  return profile;
}

}  // namespace dramlens::report
