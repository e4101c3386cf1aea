#include "record/store/recorder.h"

#include <algorithm>
#include <chrono>
#include <utility>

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

Id Recorder::code_file(const CodeFile& file) {
  const Lock lock(m_mutex);
  const auto [entry, is_new] = m_code_file_ids.try_emplace({file.path, file.identity});
  if (is_new) entry->second = m_code_files.add(file);
  return entry->second;
}

Id Recorder::scope(const Scope& scope) {
  const Lock lock(m_mutex);
  const std::tuple key{scope.parent, scope.file, scope.offset};
  if (const auto known = m_scope_ids.find(key); known != m_scope_ids.end()) return known->second;
  return m_scopes.size() < max_scopes ? m_scope_ids[key] = m_scopes.add(scope) : 0;
}

int64_t Recorder::now_ns() const {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count() - m_start_unix_ns;
}

Id Recorder::begin_allocation(AllocationSpan span) {
  const Lock lock(m_mutex);
  if (m_allocations.size() == max_allocations) return 0;
  span.birth_ns = now_ns();
  return m_allocations.add(std::move(span));
}

void Recorder::end_allocation(Id span) {
  const Lock lock(m_mutex);
  m_allocations.change(span).death_ns = now_ns();
}

Id Recorder::nvtx_path(const std::string& path) {
  if (path.empty()) return 0;
  const Lock lock(m_mutex);
  // Programs that number their ranges would otherwise grow the profile without end.
  const bool fits = m_path_ids.size() < max_nvtx_paths || m_path_ids.contains(path);
  const auto [entry, is_new] = m_path_ids.try_emplace(fits ? path : "(further ranges)");
  if (is_new) entry->second = m_nvtx_paths.add({.path = entry->first});
  return entry->second;
}

Id Recorder::add_observation(const Observation& observation) {
  const Lock lock(m_mutex);
  if (observation.shape != 0 && observation.method == Method::in_place) ++m_studies;
  return m_observations.add(observation);
}

size_t Recorder::studies() {
  const Lock lock(m_mutex);
  return m_studies;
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

Tally& Recorder::tally(Id shape, Id nvtx) {
  ShapeState& state = m_shape_states.at(shape - 1);
  if (state.latest_tally != 0 && state.latest_nvtx == nvtx) return m_tallies.change(state.latest_tally);
  const auto key = [shape](Id path) { return uint64_t{shape} << 32U | path; };
  if (m_tallies.size() >= max_tallies && !m_tally_rows.contains(key(nvtx))) nvtx = 0;
  const auto [row, is_new] = m_tally_rows.try_emplace(key(nvtx));
  if (is_new) row->second = m_tallies.add({.shape = shape, .nvtx = nvtx});
  state.latest_nvtx = nvtx;
  state.latest_tally = row->second;
  return m_tallies.change(row->second);
}

void Recorder::count_launch(Id shape, Id nvtx) {
  const Lock lock(m_mutex);
  Tally& row = tally(shape, nvtx);
  ++row.launches;
  ++row.untimed;
}

void Recorder::uncount_launch(Id shape, Id nvtx) {
  const Lock lock(m_mutex);
  Tally& row = tally(shape, nvtx);
  if (row.untimed == 0) return;
  --row.launches;
  --row.untimed;
}

void Recorder::time_launch(const Launch& launch) {
  const Lock lock(m_mutex);
  Tally& row = tally(launch.shape, launch.nvtx);
  if (row.untimed == 0) return;
  row.min_ns = row.untimed-- == row.launches ? launch.duration_ns : std::min(row.min_ns, launch.duration_ns);
  row.max_ns = std::max(row.max_ns, launch.duration_ns);
  row.total_ns += launch.duration_ns;
  if (m_single_launches < max_single_launches) {
    ++m_single_launches;
    m_new_launches.push_back(launch);
    return;
  }
  const Shape& shape = m_shapes[launch.shape];
  // A graph's bytes are in the timeline through the graph itself.
  const ShapeState none;
  const ShapeState& state = shape.graph == 0 ? m_shape_states[launch.shape - 1] : none;
  m_timelines[{shape.device, false}].add({.device = shape.device,
                                          .start_ns = launch.start_ns,
                                          .launches = 1,
                                          .dram_read = state.dram_read,
                                          .dram_write = state.dram_write});
  m_timelines_changed = true;
}

void Recorder::add_time(const Launch& piece) {
  const Lock lock(m_mutex);
  tally(piece.shape, piece.nvtx).total_ns += piece.duration_ns;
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
  Profile changes;
  changes.launches = std::exchange(m_new_launches, {});
  if (std::exchange(m_timelines_changed, false)) {
    for (const auto& [key, timeline] : m_timelines) timeline.append_to(changes.buckets);
  }
  bool any = !changes.launches.empty() || !changes.buckets.empty();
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
  }
  return any ? std::optional(std::move(changes)) : std::nullopt;
}

}  // namespace dramlens::record
