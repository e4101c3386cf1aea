#include "report/lines/patched_shapes.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/units.h"
#include "report/analysis/throughput.h"
#include "report/lines/kernel_lines.h"
#include "report/lines/launch_weights.h"

namespace dramlens::report {
namespace {

struct PatchedRows {
  const PatchedLaunch* launch = nullptr;
  std::vector<const Footprint*> footprints;
  std::vector<const Instruction*> instructions;
  std::vector<PatchedCall> calls;
  double weight = 0;  // in the mean over all launches of its shape

  double sum(uint64_t Footprint::*side) const {
    double bytes = 0;
    for (const Footprint* row : footprints) bytes += static_cast<double>(row->*side);
    return bytes;
  }
};

using ShapeRows = std::vector<PatchedRows*>;

struct ShapeLaunches {
  uint64_t count = 0;
  std::vector<Launch> listed;  // in the order of their calls
};

bool any_launch(const ShapeRows& rows, bool PatchedLaunch::*flag, bool value) {
  return std::ranges::any_of(rows, [&](const PatchedRows* each) { return each->launch->*flag == value; });
}

// Without the calls, each patched launch counts the same.
LaunchWeights weigh(const ShapeRows& rows, const ShapeLaunches& launches, uint64_t patched_launches) {
  std::vector<PatchedSpecimen> specimens;
  for (const PatchedRows* each : rows) {
    const double bytes = each->sum(&Footprint::read) + each->sum(&Footprint::written);
    for (const PatchedCall& call : each->calls) specimens.push_back({call, bytes});
  }
  if (specimens.size() != patched_launches) {
    for (PatchedRows* each : rows)
      each->weight = static_cast<double>(each->launch->launches) / static_cast<double>(patched_launches);
    return {};
  }
  std::ranges::sort(specimens, {}, [](const PatchedSpecimen& each) { return each.call.sequence; });
  const uint64_t count = std::max(launches.count, specimens.back().call.ordinal);
  LaunchWeights weights = weigh_specimens(specimens, count, launches.listed);
  for (PatchedRows* each : rows) {
    for (size_t i = 0; i < specimens.size(); ++i) {
      if (specimens[i].call.observation == each->launch->observation)
        each->weight += weights.launches[i] / static_cast<double>(count);
    }
  }
  // A sum of fractions would spoil exact figures.
  if (rows.size() == 1) rows.front()->weight = 1;
  return weights;
}

// What its tensors hold. Launches with other arguments may have larger ones.
double largest_footprint(const Patched& patched, const Shape& shape) {
  double bytes = shape.arguments != 0 ? 0 : HUGE_VAL;
  for (const TensorFootprint& tensor : patched.tensors) {
    const double size = tensor.window ? static_cast<double>(tensor.window->bytes) : HUGE_VAL;
    bytes += (tensor.read > 0 ? size : 0) + (tensor.written > 0 ? size : 0);
  }
  return bytes;
}

// A shorter launch may have touched nothing, and a longer one all that it had the time for.
void add_doubt(Patched& patched, const LaunchWeights& weights, const ShapeLaunches& launches, const Shape& shape,
               const Device& device) {
  double bytes = 0;
  for (const TensorFootprint& tensor : patched.tensors) bytes += tensor.read + tensor.written;
  if (bytes == 0) return;
  const double in_time = peak_bandwidth(device).value.value_or(0) * weights.longer_ns / 1e9;
  const double most = std::min(in_time, largest_footprint(patched, shape));
  patched.doubt = weights.shorter + weights.longer * std::max(0.0, most / bytes - 1);
  if (patched.doubt <= 0.05 * static_cast<double>(launches.count)) return;
  patched.notes.push_back(fmt::format(
      "{} lasted far longer or less long than the patched ones would have, and may have touched other bytes.",
      counted(std::round(weights.longer + weights.shorter), "launch", "launches")));
}

void add_tensors(Patched& patched, const ShapeRows& rows, const Profile& profile) {
  std::map<std::pair<uint32_t, bool>, TensorFootprint> by_offset;
  for (const PatchedRows* each : rows) {
    for (const Footprint* row : each->footprints) {
      const Window* window = row->window != 0 ? &profile.windows[row->window - 1] : nullptr;
      TensorFootprint& tensor = by_offset[{window != nullptr ? window->argument_offset : UINT32_MAX, row->is_remote}];
      if (window != nullptr && !tensor.window) tensor.window = *window;
      tensor.source = std::max(tensor.source, row->source);
      tensor.is_remote = row->is_remote;
      tensor.read += each->weight * static_cast<double>(row->read);
      tensor.written += each->weight * static_cast<double>(row->written);
    }
  }
  for (auto& [offset, tensor] : by_offset) patched.tensors.push_back(std::move(tensor));
}

Figure footprint_of(const Patched& patched, const ShapeRows& rows, uint64_t Footprint::*side) {
  if (!patched.has_all_footprints) return {.missing = "it touches more memory than the patches' log has room for"};
  const auto has_source = [&patched](FootprintSource source) {
    return std::ranges::count(patched.tensors, source, &TensorFootprint::source) != 0;
  };
  if (patched.uses_tensor_maps && (has_source(FootprintSource::tensor) || !has_source(FootprintSource::tensor_map))) {
    return {.missing = "patches do not see TMA, and the driver did not make its tensor maps"};
  }
  double mean = 0;
  for (const PatchedRows* each : rows) mean += each->weight * each->sum(side);
  double furthest = 0;
  for (const PatchedRows* each : rows) furthest = std::max(furthest, std::abs(each->sum(side) - mean));
  if (patched.uses_tensor_maps) return {mean, Basis::estimated, "", mean};
  return furthest < 0.5 ? Figure{rows.front()->sum(side)} : Figure{mean, Basis::derived, "", furthest};
}

void add_lines(Patched& patched, const ShapeRows& rows, LineGatherer& gatherer) {
  if (any_launch(rows, &PatchedLaunch::has_all_instructions, false)) {
    return patched.notes.push_back(
        "It has more loads and stores than the patches' log has room for, so it has no lines.");
  }
  LineBytes& all = patched.all_lines.emplace();
  std::vector<WeightedInstruction> instructions;
  bool has_all_rows = true;
  for (const PatchedRows* each : rows) {
    const double weight = each->weight;
    const PatchedLaunch& launch = *each->launch;
    all.requested_read += weight * static_cast<double>(launch.requested_read);
    all.requested_write += weight * static_cast<double>(launch.requested_write);
    all.sector_read += weight * static_cast<double>(launch.sector_read);
    all.sector_write += weight * static_cast<double>(launch.sector_write);
    has_all_rows &= !each->instructions.empty() || launch.sector_read + launch.sector_write == 0;
    for (const Instruction* row : each->instructions) instructions.push_back({row, weight});
  }
  if (!has_all_rows) return patched.notes.push_back("The profile had no room for its lines. Choose it with -k.");
  patched.lines = gatherer.gather(instructions);
  for (const KernelLine& line : patched.lines) {
    all.unused_read += line.bytes.unused_read;
    all.unused_write += line.bytes.unused_write;
  }
  if (!patched.lines.empty() &&
      std::ranges::all_of(patched.lines, [](const KernelLine& line) { return line.line == 0; })) {
    patched.notes.emplace_back("It has no line table, so its bytes are by instruction. Compile it with -lineinfo.");
  }
}

Patched patched_of(const ShapeRows& rows, const Shape& shape, const ShapeLaunches& launches, const Profile& profile,
                   LineGatherer& gatherer) {
  Patched patched{.has_all_footprints = !any_launch(rows, &PatchedLaunch::has_all_footprints, false),
                  .uses_tensor_maps = any_launch(rows, &PatchedLaunch::uses_tensor_maps, true)};
  for (const PatchedRows* each : rows) patched.launches += each->launch->launches;
  const LaunchWeights weights = weigh(rows, launches, patched.launches);
  if (patched.has_all_footprints) add_tensors(patched, rows, profile);
  patched.footprint_read = footprint_of(patched, rows, &Footprint::read);
  patched.footprint_write = footprint_of(patched, rows, &Footprint::written);
  patched.times_read.missing = patched.times_written.missing =
      "it takes a counted run of the same program beside this one";
  add_lines(patched, rows, gatherer);
  if (patched.uses_tensor_maps) {
    patched.notes.emplace_back(
        "It uses TMA through tensor maps, which patches do not see. No line has those bytes, and each such tensor is "
        "taken to be moved whole, once.");
  }
  if (shape.device != 0) add_doubt(patched, weights, launches, shape, profile.devices[shape.device - 1]);
  if (shape.local_bytes != 0) patched.notes.emplace_back("Its local memory is in none of these figures.");
  if (any_launch(rows, &PatchedLaunch::may_use_textures, true)) {
    patched.notes.emplace_back("The program has textures or surfaces, and patches do not see what moves through them.");
  }
  return patched;
}

std::vector<ShapeLaunches> launches_by_shape(const Profile& profile) {
  std::vector<ShapeLaunches> shapes(profile.shapes.size() + 1);
  for (const Tally& tally : profile.tallies) shapes[tally.shape].count += tally.launches;
  for (const Launch& launch : profile.launches) shapes[launch.shape].listed.push_back(launch);
  for (ShapeLaunches& shape : shapes) std::ranges::sort(shape.listed, {}, &Launch::sequence);
  return shapes;
}

}  // namespace

std::vector<std::shared_ptr<const Patched>> patched_shapes(const Profile& profile) {
  std::vector<std::shared_ptr<const Patched>> shapes(profile.shapes.size() + 1);
  if (profile.patched_launches.empty()) return shapes;
  std::map<Id, PatchedRows> by_observation;
  for (const PatchedLaunch& row : profile.patched_launches) by_observation[row.observation].launch = &row;
  for (const Footprint& row : profile.footprints) by_observation[row.observation].footprints.push_back(&row);
  for (const Instruction& row : profile.instructions) by_observation[row.observation].instructions.push_back(&row);
  for (const PatchedCall& row : profile.patched_calls) by_observation[row.observation].calls.push_back(row);
  std::map<Id, ShapeRows> by_shape;
  for (auto& [observation, rows] : by_observation) {
    if (rows.launch != nullptr) by_shape[profile.observations[observation - 1].shape].push_back(&rows);
  }
  LineGatherer gatherer(profile);
  const std::vector<ShapeLaunches> launches = launches_by_shape(profile);
  for (const auto& [id, rows] : by_shape) {
    shapes[id] =
        std::make_shared<const Patched>(patched_of(rows, profile.shapes[id - 1], launches[id], profile, gatherer));
  }
  return shapes;
}

}  // namespace dramlens::report
