#include "record/patch/patched_launches.h"

#include "record/store/hash.h"

namespace dramlens::record {
namespace {

void sum_instructions(LaunchLog& log) {
  PatchedLaunch& sums = log.summary;
  for (const Instruction& each : log.instructions) {
    sums.requested_read += each.reads ? each.requested : 0;
    sums.requested_write += each.writes ? each.requested : 0;
    sums.sector_read += each.reads ? each.sector_bytes : 0;
    sums.sector_write += each.writes ? each.sector_bytes : 0;
  }
}

// A sum, since tensors come in another order when they lie elsewhere.
uint64_t hash_of_figures(const LaunchLog& log) {
  uint64_t sum = Hash().add(log.summary.has_all_footprints ? 1 : 0).value;
  for (const Instruction& row : log.instructions)
    sum += Hash().add(row.address).add(row.requested).add(row.sector_bytes).value;
  for (const Footprint& row : log.footprints) {
    const uint32_t offset = row.window != 0 ? log.targets[row.window - 1].buffer.argument_offset : UINT32_MAX;
    sum += Hash().add(offset).add(row.read).add(row.written).value;
  }
  return sum;
}

}  // namespace

Id PatchedLaunches::line_table_of(const ModuleCode& code, Profile& rows) {
  const std::vector<std::byte>& table = code.line_table;
  const size_t hash = std::hash<std::string_view>()({reinterpret_cast<const char*>(table.data()), table.size()});
  if (const auto known = m_line_tables.find(hash); known != m_line_tables.end()) return known->second;
  if (m_line_table_bytes + table.size() > max_line_table_bytes) {
    m_recorder.notice("profile-full", "the profile has no room for more line tables. Choose kernels with -k.");
    return 0;
  }
  m_line_table_bytes += table.size();
  const auto id = static_cast<Id>(m_line_tables.size() + 1);
  rows.line_tables.push_back({id, table});
  return m_line_tables[hash] = id;
}

void PatchedLaunches::record(Id device, Id shape, PatchedCall call, LaunchLog log) {
  std::vector<Result>& results = m_results[shape];
  const uint64_t figures = hash_of_figures(log);
  if (const auto same = std::ranges::find(results, figures, &Result::figures); same != results.end()) {
    ++same->row.launches;
    call.observation = same->row.observation;
    return m_recorder.append({.patched_launches = {same->row}, .patched_calls = {call}});
  }
  sum_instructions(log);
  const Id observation = m_recorder.add_observation({.device = device, .shape = shape, .method = Method::patched});
  log.summary.observation = call.observation = observation;
  results.push_back({figures, log.summary});

  // Unused parts of a struct often hold stale pointers, so only a target with a footprint gets a window.
  std::vector<Id> windows(log.targets.size() + 1);
  Profile rows{.patched_launches = {log.summary}, .patched_calls = {call}, .footprints = std::move(log.footprints)};
  for (Footprint& row : rows.footprints) {
    row.observation = observation;
    if (row.window == 0) continue;
    const Buffer& buffer = log.targets[row.window - 1].buffer;
    Id& window = windows[row.window];
    row.window = window = m_recorder.add_window({.observation = observation,
                                                 .argument = buffer.argument,
                                                 .argument_offset = buffer.argument_offset,
                                                 .name = buffer.name,
                                                 .address = buffer.range.address,
                                                 .bytes = buffer.range.bytes,
                                                 .scope = buffer.scope});
  }
  if (m_instructions + log.instructions.size() <= max_instructions) rows.instructions = std::move(log.instructions);
  m_instructions += rows.instructions.size();
  const bool has_lines = std::ranges::any_of(rows.instructions, [](const auto& row) { return row.line_table != 0; });
  const Id line_table = has_lines ? line_table_of(*log.code, rows) : 0;
  for (Instruction& row : rows.instructions) {
    row.observation = observation;
    row.window = windows[row.window];
    if (row.line_table != 0) row.line_table = line_table;
  }
  m_recorder.append(std::move(rows));
}

}  // namespace dramlens::record
