#include "report/import/profile_builder.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "profile/counters.h"
#include "report/import/equivalents.h"
#include "report/import/format.h"
#include "report/import/imported_device.h"
#include "report/import/input_text.h"

namespace dramlens::report {
namespace {

// Launches are told apart when their traffic differs by more than both of these.
constexpr double alike_fraction = 0.25;
constexpr double alike_bytes = 256 * 1024;

bool differ(double a, double b) {
  return std::abs(a - b) > std::max(alike_bytes, alike_fraction * std::max(a, b));
}

// Reads and writes count together: one launch's writes may reach DRAM during the next.
bool differ_at_level(const Record& record, const Measurement& group, const Counter& reads, const Counter& writes) {
  double of_record = 0;
  double of_group = 0;
  for (const Counter& counter : {reads, writes}) {
    const auto reading = record.find(counter.name);
    const Series* series = group.counters.find(counter);
    if (!reading || series == nullptr) continue;
    of_record += reading->mean * counter.scale;
    of_group += series->samples.front() * counter.scale;
  }
  return differ(of_record, of_group);
}

// For launches of which some have only a total.
bool differ_in_total(const Record& record, const Measurement& group) {
  const auto total_of = [](const auto& bytes) {
    const std::optional<double> read = bytes(counter::dram_read);
    const std::optional<double> written = bytes(counter::dram_write);
    return read && written ? *read + *written : bytes(counter::dram_total);
  };
  const std::optional<double> of_record = total_of([&](const Counter& counter) {
    const auto reading = record.find(counter.name);
    return reading ? std::optional(reading->mean) : std::nullopt;
  });
  const std::optional<double> of_group = total_of([&](const Counter& counter) {
    const Series* series = group.counters.find(counter);
    return series != nullptr ? std::optional<double>(series->samples.front()) : std::nullopt;
  });
  return of_record && of_group && differ(*of_record, *of_group);
}

void add_reading(Series& series, const Reading& reading, uint32_t launches) {
  series.add(reading.mean);
  series.count += launches - 1;
  series.sum += reading.mean * (launches - 1);
  series.min = std::min(series.min, reading.low);
  series.max = std::max(series.max, reading.high);
}

// The raw page also lists the device's and the launch's attributes, and ncu's own statistics.
bool is_counter(std::string_view name) {
  constexpr std::array others{"device__", "launch__", "profiler__", "numa__", "nvlink__", "c2clink__"};
  return std::ranges::none_of(others, [&](const char* prefix) { return name.starts_with(prefix); });
}

// Older versions of ncu have no columns for the grid and the block.
Dim3 dimensions_from_metrics(const Record& record, std::string_view kind) {
  const auto along = [&](char axis) {
    return record.attribute<uint32_t>(fmt::format("launch__{}_dim_{}", kind, axis));
  };
  if (along('x') != 0) return {along('x'), along('y'), along('z')};
  const auto size = record.attribute<uint32_t>(fmt::format("launch__{}_size", kind));
  return size != 0 ? Dim3{size, 1, 1} : Dim3{};
}

int64_t to_nanoseconds(double value) {
  return std::llround(std::min(value, 1e18));
}

}  // namespace

void ProfileBuilder::add(Record record) {
  Process& process = m_profile.process;
  if (empty()) {
    m_source = record.source;
    process.host = record.host;
    process.pid = record.pid;
    process.command = record.program;
  } else if (record.source != m_source) {
    const auto [first, second] = std::minmax(m_source, record.source);
    throw InputError(fmt::format("the file holds results of both {} and {}. Import them one at a time",
                                 format_of(first).tool, format_of(second).tool));
  }
  const Device& device = device_of(record);
  add_equivalents(record, device.compute_major);
  note_limits(record);
  Measurement& measurement = measurement_for(record, shape_of(record, device.id));
  for (const auto& [name, reading] : record.metrics) {
    if (is_counter(name)) add_reading(measurement.counters[name], reading, record.launches);
  }
}

const Device& ProfileBuilder::device_of(const Record& record) {
  const auto [entry, added] =
      m_devices.try_emplace({record.host, record.device, record.compute_capability}, m_devices.size() + 1);
  if (added) m_profile.devices.emplace_back(describe_imported_device(record)).id = entry->second;
  return m_profile.devices[entry->second - 1];
}

Id ProfileBuilder::shape_of(const Record& record, Id device) {
  const Dim3 grid = record.grid != Dim3{} ? record.grid : dimensions_from_metrics(record, "grid");
  const Dim3 block = record.block != Dim3{} ? record.block : dimensions_from_metrics(record, "block");
  const auto [entry, added] = m_shapes.try_emplace({device, record.kernel, grid, block}, m_shapes.size() + 1);
  if (added) {
    m_profile.shapes.push_back({.id = entry->second,
                                .device = device,
                                .name = record.kernel,
                                .grid = grid,
                                .block = block,
                                .shared_bytes = record.attribute<uint32_t>("launch__shared_mem_per_block_static") +
                                                record.attribute<uint32_t>("launch__shared_mem_per_block_dynamic"),
                                .registers = record.attribute<uint32_t>("launch__registers_per_thread")});
    m_measurements_of_shape.emplace_back();
  }
  return entry->second;
}

Measurement& ProfileBuilder::measurement_for(const Record& record, Id shape) {
  std::vector<size_t>& groups = m_measurements_of_shape[shape - 1];
  for (const size_t index : groups) {
    Measurement& group = m_profile.measurements[index];
    if (!differ_at_level(record, group, counter::dram_read, counter::dram_write) && !differ_in_total(record, group) &&
        !differ_at_level(record, group, counter::l2_reads, counter::l2_writes)) {
      return group;
    }
  }
  const auto id = static_cast<Id>(m_profile.observations.size() + 1);
  m_profile.observations.push_back(
      {.id = id, .device = m_profile.shapes[shape - 1].device, .shape = shape, .method = Method::imported});
  groups.push_back(m_profile.measurements.size());
  return m_profile.measurements.emplace_back(Measurement{.observation = id});
}

void ProfileBuilder::note_limits(const Record& record) {
  const Format& format = format_of(record.source);
  for (const Counter& counter : {counter::dram_read, counter::dram_write, counter::dram_total}) {
    const auto reading = record.find(counter.name);
    if (!reading) continue;
    if (reading->rounded && format.for_exact_units != nullptr) {
      notice_once("import-rounded", fmt::format("The file gives DRAM bytes, or their rate and time, in rounded units "
                                                "such as Mbyte. {} for exact figures.",
                                                format.for_exact_units));
    }
    if (differ(reading->low, reading->high)) {
      notice_once("import-averaged",
                  fmt::format("The file averages launches of {} whose traffic differs widely. {} lists each launch.",
                              record.kernel, format.for_each_launch));
    }
  }
}

void ProfileBuilder::notice_once(const std::string& id, const std::string& text) {
  if (std::ranges::count(m_profile.notices, id, &Notice::id) == 0) m_profile.notices.push_back({id, text});
}

Tally ProfileBuilder::tally_of(Id shape) const {
  Tally tally{.shape = shape};
  double total_ns = 0;
  for (const size_t index : m_measurements_of_shape[shape - 1]) {
    const auto& counters = m_profile.measurements[index].counters;
    // Runs that each collected other metrics saw the same launches, so their counts do not add up.
    uint64_t launches = 1;
    for (const auto& [name, series] : counters) launches = std::max(launches, series.count);
    tally.launches += launches;
    const Series* timed = counters.find(counter::duration);
    if (timed == nullptr) continue;
    const Series& times = *timed;
    tally.min_ns = total_ns > 0 ? std::min(tally.min_ns, to_nanoseconds(times.min)) : to_nanoseconds(times.min);
    tally.max_ns = std::max(tally.max_ns, to_nanoseconds(times.max));
    total_ns += times.mean() * launches;
  }
  tally.total_ns = to_nanoseconds(total_ns);
  return tally;
}

Profile ProfileBuilder::finish(bool flushed) && {
  const Format& format = format_of(m_source);
  m_profile.process.mode = "import";
  m_profile.process.source = format.tool;
  m_profile.process.complete = true;
  for (const Shape& shape : m_profile.shapes) m_profile.tallies.push_back(tally_of(shape.id));
  for (Observation& observation : m_profile.observations) {
    observation.reason = "imported from " + m_profile.process.source;
  }
  for (Measurement& measurement : m_profile.measurements) {
    measurement.role = format.can_flush_caches && flushed ? Role::cold : Role::live;
    if (measurement.counters.contains(counter::dram_read.name) &&
        measurement.counters.contains(counter::dram_write.name)) {
      continue;
    }
    notice_once("import-incomplete",
                fmt::format("The file lacks DRAM reads or writes for some kernels. To get both, run {}.",
                            format.for_dram_bytes));
  }
  return std::move(m_profile);
}

}  // namespace dramlens::report
