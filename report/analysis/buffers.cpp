#include "report/analysis/buffers.h"

#include <algorithm>

#include "report/analysis/ledger.h"

namespace dramlens::report {
namespace {

using namespace counter;

bool has_traffic(const BufferTraffic& row) {
  return row.l2_read > 0 || row.l2_write > 0 || row.dram_read > 0;
}

bool is_read_past_windows(const BufferEvidence& buffer) {
  return buffer.read_by_prewarming > buffer.dram_read.value_or(0) * 1.1;
}

// A window shows nothing of TMA, so without a replay's estimate its count is only the least that a buffer moved.
void allow_for_unseen_tma(BufferTraffic& row, const BufferEvidence& buffer, const Counts& counts) {
  const bool has_unseen_loads = counts.find(tma_loads) > 0 && !buffer.read_by_prewarming;
  const bool has_unseen_stores = counts.find(tma_stores) > 0 && !buffer.changed_bytes;
  if (!has_unseen_loads && !has_unseen_stores) return;
  for (const auto& [figure, is_unseen] : {std::pair(&row.l2_read, has_unseen_loads),
                                          {&row.dram_read, has_unseen_loads},
                                          {&row.l2_write, has_unseen_stores}}) {
    if (is_unseen && *figure == 0) figure->reset();
  }
  row.basis = Basis::estimated;
  row.note = "TMA ignores windows, and only a replay can tell what it moves of each buffer";
}

BufferTraffic row_of(const BufferEvidence& buffer, const Counts& counts, bool has_unseen_stores) {
  const Window& tile = buffer.first_tile;
  BufferTraffic row{tile.argument, tile.name, buffer.l2_read, buffer.l2_write, buffer.dram_read};
  row.pointer = buffer.pointer;
  if (buffer.is_taken_to_miss) {
    row.basis = Basis::estimated;
    row.note = "its misses were not counted, but the kernel as a whole reads from DRAM just what it asks of L2";
  }
  if (tile.shares_page) {
    row.basis = Basis::estimated;
    row.note = "it shares a 4 KiB page with another argument's data, and the counters cannot tell them apart there";
  }
  if (tile.bytes != 0) allow_for_unseen_tma(row, buffer, counts);
  const bool is_read_unseen = is_read_past_windows(buffer);
  const bool is_stored_unseen = has_unseen_stores && buffer.changed_bytes > buffer.l2_write.value_or(0);
  if (is_read_unseen) {
    row.dram_read = buffer.read_by_prewarming;
    row.l2_read.reset();
  }
  if (is_stored_unseen) row.l2_write = buffer.changed_bytes;
  if (is_read_unseen || is_stored_unseen) {
    row.basis = Basis::estimated;
    row.note = counts.at_least({tma_loads, tma_stores}) > 0 ? "TMA ignores windows; " : "its accesses ignore windows; ";
    row.note += is_read_unseen ? "this is its share of the reads that went away when it was in L2 beforehand"
                               : "these are the sectors that changed";
  }
  return row;
}

}  // namespace

void infer_uncounted_misses(std::vector<BufferEvidence>& buffers, const Study& study) {
  const double asked = study.counts.find(l2_reads).value_or(0);
  const auto has_misses = [](const BufferEvidence& buffer) { return buffer.dram_read > 0; };
  // The recorder's tolerance is narrower, since it judges by another launch.
  if (!misses_every_read(asked, study.cold.dram_read.value.value_or(0), 0.03)) return;
  if (std::ranges::any_of(buffers, has_misses)) return;
  for (BufferEvidence& buffer : buffers) {
    buffer.is_taken_to_miss = buffer.l2_read > 0;
    if (buffer.is_taken_to_miss) buffer.dram_read = buffer.l2_read;
  }
}

void scale_prewarmed_reads(Study& study) {
  std::vector<BufferEvidence*> unseen;
  double left = sm_read_misses(study).value.value_or(0);
  double saved = 0;
  for (BufferEvidence& buffer : study.buffers) {
    if (is_read_past_windows(buffer)) {
      unseen.push_back(&buffer);
      saved += *buffer.read_by_prewarming;
    } else {
      left -= buffer.dram_read.value_or(0);
    }
  }
  // On an H200 the savings were at least 29% of the reads, or half of L2. With far less, the reads go elsewhere.
  if (saved < study.l2_bytes.value_or(0) / 5) left = std::min(left, 5 * saved);
  if (left <= saved) return;
  // No buffer gets more than its size, and what one cannot take goes to the others.
  std::ranges::sort(unseen, {}, [](const BufferEvidence* each) { return each->extent / *each->read_by_prewarming; });
  for (BufferEvidence* buffer : unseen) {
    const double own = *buffer->read_by_prewarming;
    buffer->read_by_prewarming = std::max(own, std::min(buffer->extent, left * own / saved));
    left -= *buffer->read_by_prewarming;
    saved -= own;
  }
}

std::vector<BufferTraffic> buffer_rows(const Study& study) {
  const Counts& counts = study.counts;
  const auto is_measured = [](const BufferEvidence& buffer) {
    return buffer.first_tile.bytes == 0 || (buffer.l2_read && buffer.l2_write);
  };
  if (study.buffers.empty() || !std::ranges::all_of(study.buffers, is_measured)) return {};
  std::vector<BufferTraffic> rows;
  rows.reserve(study.buffers.size() + 1);
  double seen_stores = 0;
  for (const BufferEvidence& buffer : study.buffers) seen_stores += buffer.l2_write.value_or(0);
  const bool has_unseen_stores = counts.find(tma_stores) > 0 || counts.find(l2_writes) > 1.1 * seen_stores;
  for (const BufferEvidence& buffer : study.buffers) rows.push_back(row_of(buffer, counts, has_unseen_stores));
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
