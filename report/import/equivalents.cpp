#include "report/import/equivalents.h"

#include <fmt/format.h>

#include <cmath>

#include "profile/counters.h"
#include "profile/legacy_metrics.h"

namespace dramlens::report {
namespace {

void set_if_absent(Record& record, const Counter& counter, const std::optional<Reading>& reading) {
  if (reading) record.metrics.try_emplace(std::string(counter.name), *reading);
}

std::optional<Reading> sum_of(const Record& record, std::string_view first, std::string_view second) {
  const auto a = record.find(first);
  const auto b = record.find(second);
  if (!a || !b) return std::nullopt;
  return Reading{a->mean + b->mean, a->low + b->low, a->high + b->high, a->rounded || b->rounded};
}

// Before Volta an L1 transaction was not always a sector, and before Maxwell global accesses bypassed the texture unit.
bool means_the_same(std::string_view modern_name, int compute_major) {
  if (modern_name.starts_with("l1tex__")) return compute_major >= 7;
  return modern_name.find("srcunit_tex") == std::string_view::npos || compute_major == 0 || compute_major >= 5;
}

// A sum of several counters, such as flop_count_sp, cannot be taken apart and keeps its name.
void rename_nvprof_metrics(Record& record, int compute_major) {
  decltype(record.metrics) renamed;
  for (const auto& [name, reading] : record.metrics) {
    const std::vector<LegacyTerm> terms = legacy_terms(name);
    if (terms.size() == 1 && means_the_same(terms[0].metric, compute_major)) {
      renamed.try_emplace(terms[0].metric, reading.times(1 / terms[0].weight));
    } else {
      renamed.try_emplace(name, reading);
    }
  }
  record.metrics = std::move(renamed);
}

void add_dram_bytes(Record& record, const Counter& bytes, std::string_view direction) {
  set_if_absent(record, bytes, record.find(bytes.other_name));
  auto sectors = record.find(fmt::format("dram__sectors{}.sum", direction));
  if (!sectors) sectors = record.find(fmt::format("dram__sectors_op{}.sum", direction));
  const auto printed = record.find(bytes.name);
  if (sectors && (!printed || printed->rounded))
    record.metrics[std::string(bytes.name)] = sectors->times(counter::sector);

  // Bytes, time and rate: any two give the third.
  auto rate = record.find(fmt::format("{}.per_second", bytes.name));
  if (!rate) rate = record.find(fmt::format("{}.per_second", bytes.other_name));
  const auto duration = record.find(counter::duration.name);
  const auto total = record.find(bytes.name);
  if (rate && duration) {
    const auto moved = [&](double Reading::*which) { return std::round((*rate).*which * (*duration).*which / 1e9); };
    set_if_absent(record, bytes,
                  Reading{moved(&Reading::mean), moved(&Reading::low), moved(&Reading::high),
                          rate->rounded || duration->rounded});
  }
  if (rate && total && rate->mean >= 1 && total->mean > 0) {
    const double nanoseconds = total->mean / rate->mean * 1e9;
    set_if_absent(record, counter::duration, Reading{nanoseconds, nanoseconds, nanoseconds});
  }
}

// ncu's memory tables give the bytes that threads used of each sector, in place of their total.
void add_requested_bytes(Record& record, const Counter& requested, const Counter& sectors, std::string_view operation) {
  const std::string stem = fmt::format("smsp__sass_average_data_bytes_per_sector_mem_global_op_{}", operation);
  auto bytes_per_sector = record.find(stem + ".ratio");
  if (const auto percent = record.find(stem + ".pct")) bytes_per_sector = percent->times(counter::sector / 100);
  const auto count = record.find(sectors.name);
  if (bytes_per_sector && count) set_if_absent(record, requested, count->times(bytes_per_sector->mean));
}

void add_zero_if_never_executed(Record& record, const Counter& traffic, std::string_view instructions) {
  const auto executed = record.find(instructions);
  if (executed && executed->high == 0) set_if_absent(record, traffic, Reading{});
}

void add_from_parts(Record& record, const Counter& total, std::string_view first, std::string_view second) {
  const std::string_view stem = total.name.substr(0, total.name.find('.'));
  set_if_absent(record, total,
                sum_of(record, fmt::format("{}_{}.sum", stem, first), fmt::format("{}_{}.sum", stem, second)));
}

}  // namespace

void add_equivalents(Record& record, int compute_major) {
  if (record.source == Source::nvprof) rename_nvprof_metrics(record, compute_major);
  add_dram_bytes(record, counter::dram_read, "_read");
  add_dram_bytes(record, counter::dram_write, "_write");
  add_dram_bytes(record, counter::dram_total, "");
  if (record.find(counter::dram_read.name) && record.find(counter::dram_write.name)) {
    record.metrics.erase(std::string(counter::dram_total.name));
  }

  for (const Counter& total : {counter::l1_loads, counter::l1_stores, counter::l2_reads, counter::l2_writes}) {
    add_from_parts(record, total, "lookup_hit", "lookup_miss");
  }
  add_from_parts(record, counter::l2_atomics, "dot_alu", "dot_cas");
  // What misses L2 is what goes to the host or a peer in place of DRAM.
  set_if_absent(record, counter::host_access,
                record.find("lts__t_sectors_srcunit_tex_aperture_sysmem_lookup_miss.sum"));
  set_if_absent(record, counter::peer_access, record.find("lts__t_sectors_srcunit_tex_aperture_peer_lookup_miss.sum"));

  constexpr std::string_view async_copies = "smsp__inst_executed_op_ldgsts.sum";
  add_zero_if_never_executed(record, counter::loaded_async, async_copies);
  add_zero_if_never_executed(record, counter::tma_loads, "smsp__sass_inst_executed_op_tma_ld.sum");
  add_zero_if_never_executed(record, counter::tma_stores, "smsp__sass_inst_executed_op_tma_st.sum");
  add_requested_bytes(record, counter::stored, counter::l1_stores, "st");
  // L1's load sectors include those of async copies, which the ratio leaves out.
  if (record.find(async_copies).value_or(Reading{}).high == 0) {
    add_requested_bytes(record, counter::loaded, counter::l1_loads, "ld");
  }
}

}  // namespace dramlens::report
