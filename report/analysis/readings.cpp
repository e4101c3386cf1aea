#include "report/analysis/readings.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>

#include "report/analysis/bounds.h"
#include "report/analysis/buffers.h"

namespace dramlens::report {
namespace {

using namespace counter;
using Samples = std::span<const double>;

// What the counters cannot resolve, however steady they look.
constexpr double least_noise = 256;

const Series* series_of(const Measurement* measurement, const Counter& counter) {
  return measurement != nullptr ? measurement->counters.find(counter) : nullptr;
}

Samples samples_of(const Measurement* measurement, const Counter& counter) {
  const Series* series = series_of(measurement, counter);
  return series != nullptr ? Samples(series->samples) : Samples();
}

double quantile(Samples samples, double fraction) {
  if (samples.size() < 2) return samples.empty() ? 0 : samples.front();
  std::vector<double> ordered(samples.begin(), samples.end());
  const auto at = ordered.begin() + static_cast<ptrdiff_t>(fraction * static_cast<double>(samples.size() - 1));
  std::ranges::nth_element(ordered, at);
  return *at;
}

// The mean of the middle half: as firm against outliers as the median, and steadier.
double central_value(Samples samples) {
  if (samples.size() < 8) return quantile(samples, 0.5);
  std::vector<double> ordered(samples.begin(), samples.end());
  std::ranges::sort(ordered);
  const auto tail = static_cast<ptrdiff_t>(samples.size() / 4);
  const double sum = std::reduce(ordered.begin() + tail, ordered.end() - tail);
  return std::round(sum / static_cast<double>(std::ssize(samples) - 2 * tail));
}

double standard_error(Samples samples) {
  if (samples.size() < 2) return 0;
  const auto count = static_cast<double>(samples.size());
  const double mean = std::reduce(samples.begin(), samples.end()) / count;
  double squares = 0;
  for (const double sample : samples) squares += (sample - mean) * (sample - mean);
  return std::sqrt(squares / (count - 1) / count);
}

double error_of_misses(const Measurement* cold) {
  // The upper quartile of the scatter in 44 studies with repeats on an H200, as a share of their far hits.
  constexpr double usual_scatter = 0.05;
  const Samples hits = samples_of(cold, far_hits);
  if (hits.size() == 1) return sector * usual_scatter * hits.front();
  return sector * std::hypot(standard_error(samples_of(cold, l2_read_misses)), standard_error(hits));
}

// What an empty kernel shows of a counter at L1 or L2. Timing a launch makes it store one sector.
double cache_floor(const Measurement* floor, std::string_view name) {
  if (name.starts_with("lts__") && is_total(name)) return quantile(samples_of(floor, {name}), 0.5);
  return l1_stores.is(name) ? quantile(samples_of(floor, l2_writes), 0.5) : 0;
}

// Other clients only ever add bytes, so a low quantile is nearest the truth. A large kernel's own variation outweighs
// them, and is even on both sides.
double typical_dram_bytes(Samples samples) {
  const double median = quantile(samples, 0.5);
  return median > 16e6 ? median : quantile(samples, 0.25);
}

double spread_of(Samples samples) {
  return 2 * (quantile(samples, 0.5) - quantile(samples, 0.25));
}

Figure net_figure(Samples samples, Samples floor) {
  if (samples.empty()) return {.missing = "it was not collected"};
  const double value = std::max(0.0, typical_dram_bytes(samples) - typical_dram_bytes(floor));
  const double of_few = samples.size() < 3 ? 2048 + 0.01 * value : 0.002 * value;
  return {.value = value, .noise = least_noise + std::max(spread_of(samples), spread_of(floor)) + of_few};
}

Spread range_of(const Series* series) {
  return series != nullptr ? Spread{series->count, series->min, series->max} : Spread();
}

Traffic traffic_of(const Measurement* measurement, const Measurement* floor) {
  return {net_figure(samples_of(measurement, dram_read), samples_of(floor, dram_read)),
          net_figure(samples_of(measurement, dram_write), samples_of(floor, dram_write)),
          range_of(series_of(measurement, dram_read)), range_of(series_of(measurement, dram_write)), ""};
}

// Where a launch's writes divide between it and its drain varies. Their sum does not.
std::vector<double> all_writes(const Measurement* cold, const Measurement* drain) {
  const Samples written = samples_of(cold, dram_write);
  const Samples drained = samples_of(drain, dram_write);
  std::vector<double> sums(std::min(written.size(), drained.size()));
  for (size_t i = 0; i < sums.size(); ++i) sums[i] = written[i] + drained[i];
  return sums;
}

// Nothing if a launch had far more than its SMs asked for: the driver clears freed memory at any time.
std::optional<double> own_mean(const Measurement* measurement, const Measurement& launches, const Counter& counter) {
  const Series* series = series_of(measurement, counter);
  double requested = 0;
  for (const Counter& request : sm_requests) {
    if (const Series* sectors = series_of(&launches, request)) requested += sectors->max * request.scale;
  }
  return series != nullptr && series->max <= 3 * requested + 64e3 ? std::optional(series->mean()) : std::nullopt;
}

void add_to(std::optional<double>& total, double part) {
  total = total.value_or(0) + part;
}

// `buffers` are in the order of their pointers.
void number_pointers(std::vector<BufferEvidence>& buffers) {
  for (size_t i = 1; i < buffers.size(); ++i) {
    BufferEvidence& before = buffers[i - 1];
    if (before.first_tile.argument != buffers[i].first_tile.argument) continue;
    before.pointer = std::max(before.pointer, 1U);
    buffers[i].pointer = before.pointer + 1;
  }
}

size_t tensor_counters_in(const Measurement& measurement) {
  return std::ranges::count_if(measurement.counters, [](const auto& counter) {
    return counter.first.starts_with(tensor_prefix) && is_total(counter.first);
  });
}

const char* raw_role(Role role) {
  return role == Role::cold || role == Role::drain || role == Role::warm ? to_string(role) : nullptr;
}

// Inside a graph launch they all read zero, whatever the kernels do.
void drop_silent_patched_counters(Study& study) {
  const auto is_patched = [](const RawCounter& counter) { return patches_kernels(counter.name); };
  if (std::ranges::any_of(study.raw, [&](const RawCounter& raw) { return is_patched(raw) && raw.value != 0; })) return;
  std::erase_if(study.raw, is_patched);
  study.counts.values.erase_if(patches_kernels);
}

}  // namespace

Readings::Readings(const Profile& profile)
    : m_profile(profile), m_measurements(profile.observations.size() + 1), m_windows(profile.observations.size() + 1) {
  for (const Measurement& measurement : profile.measurements) {
    m_measurements.at(measurement.observation).push_back(&measurement);
    size_t& most = m_tensor_counters[profile.observations[measurement.observation - 1].device];
    most = std::max(most, tensor_counters_in(measurement));
  }
  for (const Window& window : profile.windows) m_windows.at(window.observation).push_back(&window);
  for (const Observation& observation : profile.observations) {
    if (observation.shape == 0) m_calibrations.push_back(&observation);
  }
}

const Measurement* Readings::find(Id observation, Role role, Id window) const {
  for (const Measurement* measurement : m_measurements[observation]) {
    if (measurement->role == role && measurement->window == window) return measurement;
  }
  return nullptr;
}

// The floor drifts, so the calibration that was made nearest to the observation is used.
const Measurement* Readings::floor_for(const Observation& observation, Role role) const {
  const Measurement* nearest = nullptr;
  const auto distance = [&](const Measurement* floor) {
    return std::abs(int64_t{floor->observation} - observation.id);
  };
  for (const Observation* calibration : m_calibrations) {
    if (calibration->device != observation.device || calibration->method != observation.method) continue;
    const Measurement* floor = find(calibration->id, role);
    // A run that was cut short can end with a calibration that lacks DRAM's pass.
    if (series_of(floor, dram_write) == nullptr) continue;
    if (nearest == nullptr || distance(floor) < distance(nearest)) nearest = floor;
  }
  return nearest;
}

double Readings::l2_bytes(const Observation& observation) const {
  return observation.device != 0 ? static_cast<double>(m_profile.devices[observation.device - 1].l2_bytes) : 0;
}

Counts Readings::net_counts(const Observation& observation, const Measurement& cold) const {
  const Measurement* floor = floor_for(observation, Role::cold);
  Counts counts;
  for (const auto& [name, series] : cold.counters) {
    const double value = series.samples.empty() ? series.mean() : central_value(series.samples);
    counts.values[name] = std::max(0.0, value - cache_floor(floor, name));
  }
  return counts;
}

std::optional<Study> Readings::study(const Observation& observation) const {
  const Measurement* cold = find(observation.id, Role::cold);
  const auto is_counted = [cold](const Counter& counter) { return series_of(cold, counter) != nullptr; };
  if (std::ranges::none_of(std::array{dram_read, dram_write, dram_total}, is_counted)) return std::nullopt;
  const Measurement* cold_floor = floor_for(observation, Role::cold);
  const Measurement* drain_floor = floor_for(observation, Role::drain);
  Study study{.method = observation.method,
              .reason = observation.reason,
              .counts = net_counts(observation, *cold),
              .error_of_misses = error_of_misses(cold),
              .cold = traffic_of(cold, cold_floor),
              .warm = traffic_of(find(observation.id, Role::warm), floor_for(observation, Role::warm)),
              .changed_bytes = observation.changed_bytes};
  study.lacks_tensor_counters = tensor_counters_in(*cold) < m_tensor_counters.at(observation.device);
  study.launches = std::max(study.cold.read_spread.samples, study.cold.write_spread.samples);
  if (study.launches == 0) study.launches = range_of(series_of(cold, dram_total)).samples;
  if (!study.warm.dram_read.value)
    study.warm.dram_read.missing = study.warm.dram_write.missing = "only a replay of a single kernel measures it";

  // Counting leaves a few dirty lines in each range, and a kernel that reads through all of L2 evicts them as a drain
  // does.
  const bool sweeps_l2 = drain_floor != nullptr && study.cold.dram_read.value >= 2 * l2_bytes(observation);
  const Measurement* write_floor = sweeps_l2 ? drain_floor : cold_floor;
  study.cold.dram_write = net_figure(samples_of(cold, dram_write), samples_of(write_floor, dram_write));
  take_unsplit(study.cold, net_figure(samples_of(cold, dram_total), samples_of(cold_floor, dram_total)));
  study.deferred_write =
      net_figure(all_writes(cold, find(observation.id, Role::drain)), all_writes(write_floor, drain_floor));
  if (auto& deferred = study.deferred_write.value) {
    deferred = std::max(0.0, *deferred - *study.cold.dram_write.value);
  } else {
    study.deferred_write.missing = "no drain followed the launch";
  }
  if (observation.method == Method::in_place) {
    const Measurement* drain = find(observation.id, Role::drain);
    if (const auto read = own_mean(cold, *cold, dram_read)) {
      study.mean_read = std::max(0.0, *read - typical_dram_bytes(samples_of(cold_floor, dram_read)));
    }
    if (const auto written = own_mean(cold, *cold, dram_write), drained = own_mean(drain, *cold, dram_write);
        written && drained) {
      study.mean_written =
          std::max(0.0, *written + *drained - typical_dram_bytes(all_writes(write_floor, drain_floor)));
    }
  }
  if (l2_bytes(observation) > 0) study.l2_bytes = l2_bytes(observation);
  withhold_impossible_drain(study);
  if (const Series* reads = series_of(cold, l2_reads); reads != nullptr && observation.method == Method::in_place) {
    study.requests_vary = do_requests_differ(reads->min * sector, reads->max * sector);
    study.launches_differ = !is_similar_traffic(reads->min * sector / 1.25, reads->max * sector / 1.5);
  }
  study.buffers = buffers(observation, study);
  scale_prewarmed_reads(study);
  read_persistence(observation, study);
  for (const Measurement* measurement : m_measurements[observation.id]) {
    const char* role = raw_role(measurement->role);
    if (role == nullptr) continue;
    for (const auto& [name, series] : measurement->counters) {
      // The rest of a drain's counters describe the sweep, not the kernel.
      if (measurement->role == Role::drain && !dram_write.is(name)) continue;
      study.raw.push_back({std::string(name), role, series.mean(), range_of(&series)});
    }
  }
  if (observation.shape != 0 && m_profile.shapes[observation.shape - 1].kind == WorkKind::graph) {
    drop_silent_patched_counters(study);
  }
  return study;
}

std::vector<BufferEvidence> Readings::buffers(const Observation& observation, const Study& study) const {
  std::map<uint32_t, BufferEvidence> by_offset;
  const double read_floor = typical_dram_bytes(samples_of(floor_for(observation, Role::cold), dram_read));
  for (const Window* window : m_windows[observation.id]) {
    BufferEvidence& buffer = by_offset.try_emplace(window->argument_offset, BufferEvidence{*window}).first->second;
    const Measurement* tagged = find(observation.id, Role::tagged, window->id);
    buffer.extent += static_cast<double>(window->bytes);
    const auto bytes = [tagged](const Counter& counter) { return quantile(samples_of(tagged, counter), 0.5) * sector; };
    if (series_of(tagged, tagged_reads) != nullptr) add_to(buffer.l2_read, bytes(tagged_reads));
    if (series_of(tagged, tagged_writes) != nullptr) add_to(buffer.l2_write, bytes(tagged_writes));
    // A miss that the other partition serves never reaches DRAM.
    if (series_of(tagged, tagged_misses) != nullptr &&
        (series_of(tagged, tagged_far_hits) || !study.counts.has(far_hits))) {
      add_to(buffer.dram_read, std::max(0.0, bytes(tagged_misses) - bytes(tagged_far_hits)));
    }
    if (series_of(tagged, tagged_reads) != nullptr && bytes(tagged_reads) == 0) add_to(buffer.dram_read, 0);
    if (bytes(tagged_reads) > 0) buffer.touched_extent += static_cast<double>(window->bytes);
    if (window->changed_bytes) add_to(buffer.changed_bytes, *window->changed_bytes);
    for (const double read : samples_of(find(observation.id, Role::prewarmed, window->id), dram_read)) {
      const double saved = study.cold.dram_read.value.value_or(0) - (read - read_floor);
      add_to(buffer.read_by_prewarming, saved > 2 * study.cold.dram_read.noise ? saved : 0);
    }
  }
  std::vector<BufferEvidence> buffers;
  buffers.reserve(by_offset.size());
  for (auto& [offset, buffer] : by_offset) buffers.push_back(std::move(buffer));
  number_pointers(buffers);
  infer_uncounted_misses(buffers, study);
  return buffers;
}

void Readings::read_persistence(const Observation& observation, Study& study) const {
  const Samples floor = samples_of(floor_for(observation, Role::cold), dram_read);
  study.read_after_persisting = net_figure(samples_of(find(observation.id, Role::persisted), dram_read), floor).value;
  if (m_windows[observation.id].empty()) return;
  const Measurement* displaced = find(observation.id, Role::tagged, m_windows[observation.id].front()->id);
  study.read_without_own_window = net_figure(samples_of(displaced, dram_read), floor).value;
}

std::vector<CountedLaunch> Readings::first_counted(const Observation& observation, Role role) const {
  const Measurement* measurement = find(observation.id, role);
  const Samples sequences = samples_of(measurement, launch_sequence);
  const Samples read = samples_of(measurement, dram_read);
  const Samples written = samples_of(measurement, dram_write);
  std::vector<CountedLaunch> launches;
  if (read.size() != sequences.size() || written.size() != sequences.size()) return launches;
  for (size_t i = 0; i < sequences.size(); ++i) {
    if (sequences[i] >= 1 && sequences[i] < 1e18)
      launches.push_back({static_cast<uint64_t>(sequences[i]), read[i] + written[i]});
  }
  return launches;
}

LiveSums Readings::live(const Observation& observation, Role role) const {
  LiveSums sums;
  const Measurement* measurement = find(observation.id, role);
  if (measurement == nullptr) return sums;
  const Measurement* floor = floor_for(observation, Role::live);
  for (const auto& [name, series] : measurement->counters) sums.launches = std::max(sums.launches, series.count);
  double ranges_a_launch = 1;
  if (const Series* shares = series_of(measurement, range_share)) {
    ranges_a_launch -= (static_cast<double>(shares->count) - shares->sum) / static_cast<double>(sums.launches);
  }
  for (const auto& [name, series] : measurement->counters) {
    if (range_share.is(name) || launch_sequence.is(name)) continue;
    const double mean = series.mean();
    const double of_nothing = name.starts_with("dram__bytes")
                                  ? ranges_a_launch * quantile(samples_of(floor, {name}), 0.25)
                                  : std::min(mean, cache_floor(floor, name));
    sums.net.values[name] = (mean - of_nothing) * static_cast<double>(sums.launches);
    sums.raw[name] = {series.count, series.sum, series.min, series.max, {}};
  }
  sums.floor_noise =
      least_noise + spread_of(samples_of(floor, dram_read)) + quantile(samples_of(floor, dram_read), 0.25);
  return sums;
}

std::optional<double> Readings::background_rate() const {
  std::optional<double> highest;
  for (const Observation* calibration : m_calibrations) {
    const Measurement* idle = find(calibration->id, Role::idle);
    const double nanoseconds = quantile(samples_of(idle, duration), 0.5);
    if (nanoseconds <= 0) continue;
    const double bytes = quantile(samples_of(idle, dram_read), 0.5) + quantile(samples_of(idle, dram_write), 0.5);
    highest = std::max(highest.value_or(0), bytes / nanoseconds * 1e9);
  }
  return highest;
}

}  // namespace dramlens::report
