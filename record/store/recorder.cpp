#include "record/store/recorder.h"

#include <algorithm>
#include <utility>

#include "base/unix_time.h"

namespace dramlens::record {

using Lock = std::lock_guard<std::mutex>;

Id Recorder::add_device(const Device& device) {
  const Lock lock(m_mutex);
  return m_devices.add(device);
}

void Recorder::set_chip(Id device, const std::string& chip) {
  const Lock lock(m_mutex);
  m_devices.change(device).chip = chip;
}

void Recorder::set_other_users(const Device& device) {
  const Lock lock(m_mutex);
  Device& row = m_devices.change(device.id);
  row.display = device.display;
  row.other_processes = device.other_processes;
}

Id Recorder::add_shape(const Shape& shape) {
  const Lock lock(m_mutex);
  m_shape_states.emplace_back();
  return m_shapes.add(shape);
}

void Recorder::set_unstudied_reason(Id shape, std::string_view reason) {
  const Lock lock(m_mutex);
  if (m_shapes[shape].unstudied_reason != reason) m_shapes.change(shape).unstudied_reason = reason;
}

void Recorder::set_scope(Id shape, Id scope) {
  const Lock lock(m_mutex);
  m_shapes.change(shape).scope = scope;
}

void Recorder::set_compiled_for(Id shape, std::vector<std::string> settings) {
  const Lock lock(m_mutex);
  m_shapes.change(shape).compiled_for = std::move(settings);
}

Id Recorder::code_file(const CodeFile& file) {
  const Lock lock(m_mutex);
  const auto [entry, is_new] = m_code_file_ids.try_emplace({file.path, file.identity});
  if (is_new) entry->second = m_code_files.add(file);
  return entry->second;
}

Id Recorder::scope(const Scope& scope) {
  const Lock lock(m_mutex);
  const std::tuple key{scope.parent, scope.kind, scope.file, scope.offset, scope.name};
  if (const auto known = m_scope_ids.find(key); known != m_scope_ids.end()) return known->second;
  return m_scopes.size() < max_scopes ? m_scope_ids[key] = m_scopes.add(scope) : 0;
}

void Recorder::name_module(const ModuleName& name) {
  const Lock lock(m_mutex);
  if (const auto known = m_module_rows.find(name.address); known != m_module_rows.end()) {
    m_module_names.change(known->second) = name;
  } else if (m_module_names.size() < max_module_names) {
    m_module_rows[name.address] = m_module_names.add(name);
  }
}

int64_t Recorder::now_ns() const {
  return unix_now_ns() - m_start_unix_ns;
}

Id Recorder::add_allocation(AllocationSpan span) {
  const Lock lock(m_mutex);
  return m_allocations.size() < max_allocations ? m_allocations.add(std::move(span)) : 0;
}

void Recorder::name_allocation(Id span, const std::string& name, TensorRole role) {
  const Lock lock(m_mutex);
  AllocationSpan& row = m_allocations.change(span);
  row.name = name;
  row.role = role;
}

void Recorder::add_accesses(const Launch& launch, std::span<const Access> accesses) {
  const Lock lock(m_mutex);
  m_access_quota.use(accesses.size());
  for (Access access : accesses) {
    access.sequence = launch.sequence;
    access.shape = launch.shape;
    access.scope = launch.scope;
    m_new_accesses.push_back(access);
  }
}

void Recorder::end_allocation(Id span) {
  const Lock lock(m_mutex);
  m_allocations.change(span).death_ns = now_ns();
}

Id Recorder::nvtx_path(const std::string& path, std::optional<uint32_t> fresh_from) {
  if (path.empty()) return 0;
  const Lock lock(m_mutex);
  // Programs that number their ranges would otherwise grow the profile without end.
  std::pair key(path, fresh_from);
  if (m_path_ids.size() >= max_nvtx_paths && !m_path_ids.contains(key)) key = {"(further ranges)", std::nullopt};
  const auto [entry, is_new] = m_path_ids.try_emplace(key);
  if (is_new) entry->second = m_nvtx_paths.add({.path = key.first, .fresh_from = key.second});
  return entry->second;
}

Id Recorder::add_observation(const Observation& observation) {
  const Lock lock(m_mutex);
  if (observation.shape != 0 && observation.method == Method::in_place) ++m_progress.studies;
  return m_observations.add(observation);
}

void Recorder::set_replaying(size_t kernels, double seconds) {
  const Lock lock(m_mutex);
  m_progress.replaying = kernels;
  m_progress.replays_end_ns = now_ns() + static_cast<int64_t>(1e9 * seconds);
}

Recorder::Progress Recorder::progress() {
  const Lock lock(m_mutex);
  return m_progress;
}

void Recorder::set_reason(Id observation, const std::string& reason) {
  const Lock lock(m_mutex);
  m_observations.change(observation).reason = reason;
}

void Recorder::set_changed_bytes(Id observation, double bytes) {
  const Lock lock(m_mutex);
  m_observations.change(observation).changed_bytes = bytes;
}

Id Recorder::add_window(const Window& window) {
  const Lock lock(m_mutex);
  return m_windows.add(window);
}

void Recorder::set_window_changed_bytes(Id window, double bytes) {
  const Lock lock(m_mutex);
  m_windows.change(window).changed_bytes = bytes;
}

Id Recorder::band(Id shape, Method method, double traffic) {
  const Lock lock(m_mutex);
  std::vector<Band>& bands = m_shape_states.at(shape - 1).bands;
  for (const Band& band : bands) {
    if (band.method == method && is_similar_traffic(band.traffic, traffic)) return band.observation;
  }
  const Id observation = m_observations.add({.device = m_shapes[shape].device, .shape = shape, .method = method});
  bands.push_back({method, traffic, observation});
  return observation;
}

void Recorder::measure(Id observation, Role role, Id window, const Reading& reading, uint64_t launches, uint64_t own,
                       uint64_t sequence) {
  const Lock lock(m_mutex);
  const auto [row, is_new] = m_measurement_rows.try_emplace({observation, role, window});
  if (is_new) row->second = m_measurements.add({observation, role, window, {}});
  auto& counters = m_measurements.change(row->second).counters;
  for (size_t i = 0; i < reading.names.size(); ++i) {
    if (!std::isfinite(reading.values[i])) continue;
    const bool is_shared = is_total(reading.names[i]);
    counters[reading.names[i]].add(reading.values[i] / (is_shared ? static_cast<double>(launches) : 1), own);
  }
  if (sequence != 0) counters[counter::launch_sequence.name].add(static_cast<double>(sequence), own);
  if (launches > 1) counters[counter::range_share.name].add(1 / static_cast<double>(launches), own);
  if (role == Role::live || role == Role::disturbed || role == Role::overlapped || role == Role::cold) {
    remember_traffic(observation, reading, launches);
  }
}

void Recorder::remember_traffic(Id observation, const Reading& reading, uint64_t launches) {
  const Id shape = m_observations[observation].shape;
  const auto read = reading.bytes(counter::dram_read);
  if (shape == 0 || !read) return;
  ShapeState& state = m_shape_states[shape - 1];
  state.dram_read = *read / static_cast<double>(launches);
  state.dram_write = reading.bytes(counter::dram_write).value_or(0) / static_cast<double>(launches);
}

Id Recorder::tally_row(const Launch& launch) {
  Id& latest = m_shape_states.at(launch.shape - 1).latest_tally;
  if (latest != 0 && m_tallies[latest].nvtx == launch.nvtx && m_tallies[latest].scope == launch.scope) return latest;
  static_assert(max_scopes < 1U << 18U && max_nvtx_paths < 1U << 13U);
  const auto key = [](const Tally& row) { return uint64_t{row.shape} << 32U | row.nvtx << 18U | row.scope; };
  Tally fresh{.shape = launch.shape, .nvtx = launch.nvtx, .scope = launch.scope};
  if (m_tallies.size() >= max_tallies && !m_tally_rows.contains(key(fresh))) fresh = {.shape = launch.shape};
  const auto [row, is_new] = m_tally_rows.try_emplace(key(fresh));
  if (is_new) row->second = m_tallies.add(fresh);
  return latest = row->second;
}

Id Recorder::count_untimed(const Launch& launch) {
  const Id id = tally_row(launch);
  Tally& row = m_tallies.change(id);
  ++row.launches;
  ++row.untimed;
  return id;
}

bool Recorder::count_launch(const Launch& launch) {
  const Lock lock(m_mutex);
  const Id id = count_untimed(launch);
  // A graph's nodes have its sequence.
  if (m_shapes[launch.shape].graph == 0) m_calls[launch.sequence % remembered_calls] = {launch.sequence, id};
  return m_access_quota.admits(launch, m_tallies[id].launches);
}

void Recorder::count_routine(const Launch& launch, Id like) {
  const Lock lock(m_mutex);
  const int64_t nanoseconds = m_shape_states.at(like - 1).latest_ns;
  Tally& row = m_tallies.change(count_untimed(launch));
  row.routine += nanoseconds != 0 ? 1 : 0;
  row.routine_ns += nanoseconds;
  add_to_timeline(launch.shape, now_ns());
}

void Recorder::uncount_launch(const Launch& launch) {
  const Lock lock(m_mutex);
  Tally& row = tally(launch);
  if (row.untimed == 0) return;
  --row.launches;
  row.routine = std::min(row.routine, --row.untimed);
}

void Recorder::credit(Id shape, uint64_t first_sequence, uint64_t launches, const Reading& reading, bool is_disturbed) {
  const auto share = [&](const Counter& counter) {
    return reading.bytes(counter).value_or(0) / static_cast<double>(launches);
  };
  if (first_sequence == 0 || !reading.bytes(counter::dram_read)) return;
  const Lock lock(m_mutex);
  for (uint64_t sequence = first_sequence; sequence < first_sequence + launches; ++sequence) {
    const CountedCall& call = m_calls[sequence % remembered_calls];
    if (call.sequence != sequence || m_tallies[call.tally].shape != shape) continue;
    Tally& row = m_tallies.change(call.tally);
    if (row.counted != 0 && is_disturbed && !row.is_disturbed) continue;
    if (std::exchange(row.is_disturbed, is_disturbed) && !is_disturbed) {
      row.counted = 0;
      row.dram_read = row.dram_write = 0;
      row.stored.reset();
    }
    ++row.counted;
    row.dram_read += share(counter::dram_read);
    row.dram_write += share(counter::dram_write);
    if (!reading.bytes(counter::l2_writes)) continue;
    row.stored =
        row.stored.value_or(0) + share(counter::l2_writes) + share(counter::l2_reductions) + share(counter::l2_atomics);
  }
}

void Recorder::time_launch(const Launch& launch) {
  const Lock lock(m_mutex);
  Tally& row = tally(launch);
  if (row.untimed == 0) return;
  row.min_ns = row.untimed-- == row.launches ? launch.duration_ns : std::min(row.min_ns, launch.duration_ns);
  row.max_ns = std::max(row.max_ns, launch.duration_ns);
  row.total_ns += launch.duration_ns;
  m_shape_states[launch.shape - 1].latest_ns = launch.duration_ns;
  if (m_single_launches == max_single_launches) return add_to_timeline(launch.shape, launch.start_ns);
  ++m_single_launches;
  m_new_launches.push_back(launch);
}

void Recorder::add_to_timeline(Id shape, int64_t start_ns) {
  const Id device = m_shapes[shape].device;
  // A graph's bytes are in the timeline through the graph itself.
  const bool is_node = m_shapes[shape].graph != 0;
  const ShapeState& state = m_shape_states[shape - 1];
  m_timelines[{device, false}].add({.device = device,
                                    .start_ns = start_ns,
                                    .launches = 1,
                                    .dram_read = is_node ? 0 : state.dram_read,
                                    .dram_write = is_node ? 0 : state.dram_write});
  m_timelines_changed = true;
}

std::vector<Id> Recorder::drifted_shapes(TimeDrift& watch) {
  const Lock lock(m_mutex);
  return watch.find(m_tallies);
}

void Recorder::add_time(const Launch& piece) {
  const Lock lock(m_mutex);
  tally(piece).total_ns += piece.duration_ns;
}

void Recorder::list_untimed(Launch launch) {
  launch.start_ns = now_ns();
  launch.is_in_range = true;
  const Lock lock(m_mutex);
  if (m_single_launches >= max_single_launches) return;
  ++m_single_launches;
  m_new_launches.push_back(launch);
}

void Recorder::append(Profile rows) {
  const Lock lock(m_mutex);
  std::ranges::move(rows.patched_launches, std::back_inserter(m_appended.patched_launches));
  std::ranges::move(rows.patched_calls, std::back_inserter(m_appended.patched_calls));
  std::ranges::move(rows.footprints, std::back_inserter(m_appended.footprints));
  std::ranges::move(rows.instructions, std::back_inserter(m_appended.instructions));
  std::ranges::move(rows.line_tables, std::back_inserter(m_appended.line_tables));
}

void Recorder::add_sampled(const Bucket& sample) {
  const Lock lock(m_mutex);
  m_timelines[{sample.device, true}].add(sample);
  m_timelines_changed = true;
}

void Recorder::notice(const std::string& id, const std::string& text) {
  {
    const Lock lock(m_mutex);
    if (!m_told.insert(text).second) return;
    m_notices.add({id, text});
  }
  m_tell(text);
}

std::optional<Profile> Recorder::take_changes() {
  const Lock lock(m_mutex);
  Profile changes = std::exchange(m_appended, {});
  changes.launches = std::exchange(m_new_launches, {});
  changes.accesses = std::exchange(m_new_accesses, {});
  if (std::exchange(m_timelines_changed, false)) {
    for (const auto& [key, timeline] : m_timelines) timeline.append_to(changes.buckets);
  }
  bool any = !changes.launches.empty() || !changes.accesses.empty() || !changes.buckets.empty();
  any |= !changes.patched_launches.empty();
  any |= m_devices.move_changes_to(changes.devices);
  any |= m_shapes.move_changes_to(changes.shapes);
  any |= m_nvtx_paths.move_changes_to(changes.nvtx_paths);
  any |= m_tallies.move_changes_to(changes.tallies);
  any |= m_observations.move_changes_to(changes.observations);
  any |= m_windows.move_changes_to(changes.windows);
  any |= m_measurements.move_changes_to(changes.measurements);
  any |= m_notices.move_changes_to(changes.notices);
  // A process that only allocates has nothing to report, and so gets no file.
  if (m_devices.size() != 0 || m_notices.size() != 0 || m_shapes.size() != 0) {
    any |= m_code_files.move_changes_to(changes.code_files);
    any |= m_scopes.move_changes_to(changes.scopes);
    any |= m_allocations.move_changes_to(changes.allocations);
    any |= m_module_names.move_changes_to(changes.module_names);
  }
  return any ? std::optional(std::move(changes)) : std::nullopt;
}

}  // namespace dramlens::record
