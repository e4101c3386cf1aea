#include "report/analysis/buffers.h"

#include <algorithm>

#include "report/analysis/ledger.h"

namespace dramlens::report {
namespace {

using namespace counter;

bool has_traffic(const BufferTraffic& row) {
  return row.l2_read > 0 || row.l2_write > 0 || row.dram_read > 0;
}

// A window shows nothing of TMA, so without a replay's estimate its count is only the least that a buffer moved.
void allow_for_unseen_tma(BufferTraffic& row, const BufferEvidence& buffer, const Counts& counts) {
  const bool has_unseen_loads = counts.find(tma_loads) > 0 && !buffer.saved_by_prewarming;
  const bool has_unseen_stores = counts.find(tma_stores) > 0 && !buffer.changed_bytes;
  if (!has_unseen_loads && !has_unseen_stores) return;
  for (const auto& [figure, is_unseen] : {std::pair(&row.l2_read, has_unseen_loads),
                                          {&row.dram_read, has_unseen_loads},
                                          {&row.l2_write, has_unseen_stores}}) {
    if (is_unseen && *figure == 0) figure->reset();
  }
  row.basis = Basis::estimated;
  row.note = "TMA ignores windows, and only a replay of a single kernel can tell what it moves of each buffer";
}

BufferTraffic row_of(const BufferEvidence& buffer, const Counts& counts) {
  const Window& tile = buffer.first_tile;
  BufferTraffic row{tile.argument, tile.name, buffer.l2_read, buffer.l2_write, buffer.dram_read};
  row.pointer = buffer.pointer;
  if (tile.shares_page) {
    row.basis = Basis::estimated;
    row.note = "it shares a 4 KiB page with another argument's data, and the counters cannot tell them apart there";
  }
  if (tile.bytes != 0) allow_for_unseen_tma(row, buffer, counts);
  const bool is_loaded_by_tma =
      counts.find(tma_loads) > 0 && buffer.saved_by_prewarming > buffer.dram_read.value_or(0) * 1.1;
  const bool is_stored_by_tma = counts.find(tma_stores) > 0 && buffer.changed_bytes > buffer.l2_write.value_or(0);
  if (is_loaded_by_tma) {
    row.dram_read = buffer.saved_by_prewarming;
    row.l2_read.reset();
  }
  if (is_stored_by_tma) row.l2_write = buffer.changed_bytes;
  if (is_loaded_by_tma || is_stored_by_tma) {
    row.basis = Basis::estimated;
    row.note = is_loaded_by_tma ? "TMA ignores windows; these are the reads that went away when it was in L2 beforehand"
                                : "TMA ignores windows; these are the sectors that changed";
  }
  return row;
}

}  // namespace

std::vector<BufferTraffic> buffer_rows(const Study& study) {
  const Counts& counts = study.counts;
  const auto is_measured = [](const BufferEvidence& buffer) {
    return buffer.first_tile.bytes == 0 || (buffer.l2_read && buffer.l2_write);
  };
  if (study.buffers.empty() || !std::ranges::all_of(study.buffers, is_measured)) return {};
  std::vector<BufferTraffic> rows;
  rows.reserve(study.buffers.size() + 1);
  for (const BufferEvidence& buffer : study.buffers) rows.push_back(row_of(buffer, counts));
  // Unused parts of a struct often hold stale pointers.
  if (std::ranges::any_of(rows, has_traffic)) {
    std::erase_if(rows, [](const BufferTraffic& row) { return !has_traffic(row) && row.note.empty(); });
  }

  const Figure missed = sm_read_misses(study);
  BufferTraffic rest{std::nullopt,           "unattributed", counts.find(l2_reads),
                     counts.find(l2_writes), missed.value,   missed.basis};
  const auto subtract = [&rows](std::optional<double>& total, std::optional<double> BufferTraffic::*part) {
    if (!total) return;
    const double whole = *total;
    for (const BufferTraffic& row : rows) *total -= (row.*part).value_or(0);
    // The parts come from other runs than the whole does.
    if (*total < 0.02 * whole) total = 0;
  };
  subtract(rest.l2_read, &BufferTraffic::l2_read);
  subtract(rest.l2_write, &BufferTraffic::l2_write);
  subtract(rest.dram_read, &BufferTraffic::dram_read);
  rest.note = counts.at_least({tma_loads, tma_stores}) > 0
                  ? "TMA traffic, which windows do not catch"
                  : "memory that no argument points to: variables, local memory, or what other memory points to";
  if (has_traffic(rest)) rows.push_back(std::move(rest));
  return rows;
}

}  // namespace dramlens::report
