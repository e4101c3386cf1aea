#include "report/program/dataflow.h"

#include <utility>

namespace dramlens::report {
namespace {

// Less than this share of a launch's bytes is the counters' noise.
constexpr double stray_share = 0.002;

Use use_of(const Profile& profile, const RecordedLaunch& recorded, size_t access) {
  const Access& pointer = recorded.accesses[access];
  const AllocationSpan& span = profile.allocations[pointer.allocation - 1];
  return {span.id, recorded.tensors[access], static_cast<double>(span.bytes), span.is_pooled,
          static_cast<double>(pointer.position)};
}

FlowLaunch call_on_lists(const Profile& profile, const RecordedLaunch& recorded) {
  const bool is_known = !recorded.accesses.empty();
  FlowLaunch launch{.is_known = is_known, .may_read_anything = !is_known, .has_lists = true};
  for (size_t i = 0; i < recorded.accesses.size(); ++i) {
    Use& use = launch.uses.emplace_back(use_of(profile, recorded, i));
    use.touched = recorded.division.touched[i];
    use.dram = recorded.division.shares[i];
  }
  return launch;
}

FlowLaunch flow_launch(const Profile& profile, const Shape& shape, const RecordedLaunch* recorded,
                       const ShapeTraffic& traffic) {
  if (recorded != nullptr && recorded->has_lists) return call_on_lists(profile, *recorded);
  FlowLaunch launch{.kind = shape.kind};
  const std::optional<ArgumentTraffic>& studied = traffic.arguments;
  double extents = 0;
  for (size_t i = 0; recorded != nullptr && i < recorded->accesses.size(); ++i) {
    const Access& access = recorded->accesses[i];
    const AllocationSpan& span = profile.allocations[access.allocation - 1];
    auto use = std::ranges::find(launch.uses, access.allocation, &Use::allocation);
    if (use == launch.uses.end()) use = launch.uses.insert(use, use_of(profile, *recorded, i));
    const Moved& share = recorded->division.shares[i];
    const auto copied = static_cast<double>(shape.copy_bytes);
    use->dram += share;
    if (is_transfer(shape.kind)) use->touched += {share.read * copied, share.written * copied};
    if (studied) {
      use->touched += recorded->division.touched[i];
      use->requested += recorded->division.requested[i];
    }
    extents += static_cast<double>(span.bytes - access.position);
  }
  launch.is_known = is_transfer(shape.kind) && shape.copy_bytes != 0;
  if (!studied) return launch;
  launch.may_add_to_anything = studied->uses_atomics;
  for (Use& use : launch.uses) {
    if (!studied->uses_atomics || use.size > most_bytes_of_a_total) continue;
    launch.may_add_to_anything = false;
    // A sum is too small to show in any other way.
    if (use.touched.written == 0) use.touched = {use.size, use.size};
  }
  const Moved touched = launch.touched();
  const double slack = 0.1 * (studied->read_by_sms + studied->stored) + 4096;
  launch.is_known = studied->read_by_sms - touched.read < slack && studied->stored - touched.written < slack;
  launch.may_read_anything = !launch.is_known && studied->read_by_sms > 1.25 * extents;
  launch.uses_tma = studied->uses_tma;
  launch.loaded = studied->loaded;
  launch.changed = studied->changed;
  return launch;
}

class Joiner {
 public:
  Joiner(std::vector<FlowLaunch> launches, size_t step_length)
      : m_flow{std::move(launches)}, m_step_length(step_length) {}

  Dataflow join() {
    for (size_t index = 0; index < m_flow.launches.size(); ++index) {
      FlowLaunch& launch = m_flow.launches[index];
      const double stray = stray_share * launch.touched().both();
      if (launch.may_read_anything) keep_unread_values();
      for (size_t use = 0; use < launch.uses.size(); ++use) {
        const Moved touched = launch.uses[use].touched;
        const double least = std::min(stray, 0.5 * launch.uses[use].size);
        const bool writes = touched.written > least;
        // A pointer that shows no traffic may still be read a little.
        if (touched.read > least || !writes || !launch.is_known || launch.may_add_to_anything) read({index, use});
        if (writes) write({index, use});
      }
    }
    m_flow.launches.resize(m_step_length);
    return std::move(m_flow);
  }

 private:
  Use& use_at(UseRef at) { return m_flow.launches[at.launch].uses[at.use]; }

  size_t current(Id allocation) {
    const auto [entry, is_new] = m_current.try_emplace(allocation, m_flow.values.size());
    if (is_new) m_flow.values.emplace_back();
    return entry->second;
  }

  void read(UseRef at) {
    const size_t value = current(use_at(at).allocation);
    use_at(at).reads = value;
    if (at.launch < m_step_length) m_flow.values[value].readers.push_back(at);
    m_flow.values[value].is_needed_later |= at.launch >= m_step_length;
    m_unread.erase(value);
  }

  void write(UseRef at) {
    Use& use = use_at(at);
    size_t index = current(use.allocation);
    Value& old = m_flow.values[index];
    const bool is_whole = use.touched.written >= 0.9 * use.size;
    // A tensor may be written piece by piece. But a piece of one that has been read leaves the rest as it was.
    if (is_whole || !old.readers.empty()) {
      if (is_whole) old.overwritten_by = at.launch;
      old.is_needed_later |= !is_whole;
      m_unread.erase(index);
      index = m_current[use.allocation] = m_flow.values.size();
      m_flow.values.emplace_back();
    }
    use.writes = index;
    if (at.launch < m_step_length) m_flow.values[index].writers.push_back(at);
    m_unread.insert(index);
  }

  void keep_unread_values() {
    for (const size_t value : std::exchange(m_unread, {})) m_flow.values[value].is_needed_later = true;
  }

  Dataflow m_flow;
  size_t m_step_length;
  std::map<Id, size_t> m_current;
  std::set<size_t> m_unread;
};

void add_one_of(const Site& site, FlowLaunch& launch) {
  const auto launches = static_cast<double>(site.launches);
  launch.nanoseconds += static_cast<double>(site.total_ns) / launches;
  launch.dram += {site.bytes.read / launches, site.bytes.written / launches};
}

}  // namespace

Moved FlowLaunch::touched() const {
  Moved all;
  for (const Use& use : uses) all += use.touched;
  return all;
}

Dataflow join_uses(std::vector<FlowLaunch> launches, size_t step_length) {
  return Joiner(std::move(launches), step_length).join();
}

std::optional<Dataflow> dataflow_of(const Profile& profile, const ProcessSteps& steps,
                                    const std::vector<RecordedLaunch>& recorded,
                                    const std::vector<ShapeTraffic>& shapes, const SiteOf& site_of) {
  // What a filter left out may read anything.
  if (profile.process.has_filter()) return std::nullopt;
  if (std::ranges::none_of(shapes, [](const ShapeTraffic& shape) { return shape.arguments.has_value(); }))
    return std::nullopt;
  std::map<std::pair<uint64_t, Id>, const RecordedLaunch*> by_call;
  std::set<Id> has_pointers;
  for (const RecordedLaunch& launch : recorded) {
    by_call[{launch.call.sequence, launch.call.shape}] = &launch;
    has_pointers.insert(launch.call.shape);
  }
  const auto is_missing = [&](const Launch& launch) {
    return has_pointers.contains(launch.shape) && !by_call.contains({launch.sequence, launch.shape});
  };
  // A copy to the host changes no tensor.
  const auto is_gap = [&](const Launch& launch) {
    return is_missing(launch) && profile.shapes[launch.shape - 1].kind != WorkKind::copy_to_host;
  };
  for (size_t next = steps.steady.size(); next-- > 1;) {
    const auto [first, end] = steps.steady[next - 1];
    const std::span both = std::span(steps.launches).subspan(first, steps.steady[next].end - first);
    if (end != steps.steady[next].first || std::ranges::any_of(both, is_gap)) continue;
    std::vector<FlowLaunch> launches;
    size_t step_length = 0;
    for (const Launch& launch : both) {
      const auto found = by_call.find({launch.sequence, launch.shape});
      const RecordedLaunch* pointers = found != by_call.end() ? found->second : nullptr;
      if (pointers != nullptr && pointers->continues_lists && !launches.empty()) {
        launches.back().further_sites.push_back(site_of(launch).value_or(0));
        continue;
      }
      if (&launch < &both[end - first]) ++step_length;
      launches.push_back(flow_launch(profile, profile.shapes[launch.shape - 1], pointers, shapes[launch.shape]));
      launches.back().site = site_of(launch).value_or(0);
      launches.back().may_read_anything |= is_missing(launch);
    }
    return join_uses(std::move(launches), step_length);
  }
  return std::nullopt;
}

void price(Dataflow& flow, const ProgramReport& program, const Report& report) {
  for (FlowLaunch& launch : flow.launches) {
    const Site& site = program.sites[launch.site];
    const KernelReport& entry = entry_at(report, *site.entries.begin());
    const std::optional<uint32_t>& operation = program.places[site.place].operation;
    launch.kernel = entry.name;
    launch.is_backward = program.places[site.place].phase == Phase::backward;
    launch.is_in_optimizer = program.places[site.place].phase == Phase::optimizer;
    launch.operation = operation ? program.frames[*operation].name : "";
    add_one_of(site, launch);
    for (const size_t further : launch.further_sites) add_one_of(program.sites[further], launch);
    launch.is_matrix_work = entry.throughput.tensor_flops.value > 0 || entry.bottleneck.id == "arithmetic";
    launch.is_bound_by_dram = follows_its_bytes(entry, launch.dram.both(), launch.nanoseconds, report);
    for (Use& use : launch.uses) use.dram = {use.dram.read * launch.dram.read, use.dram.written * launch.dram.written};
  }
}

}  // namespace dramlens::report
