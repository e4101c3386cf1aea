#include "report/compare/groups.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "report/compare/figures.h"

namespace dramlens::report {
namespace {

// Runs of one program differ by this much even where each run's own readings agree.
constexpr double byte_tolerance = 0.01;
constexpr double cached_tolerance = 0.05;  // of the bytes that L2 may or may not hold when a live launch starts
constexpr double time_tolerance = 0.05;
constexpr double least_byte_noise = 512;
constexpr double least_time_noise_ns = 250;
constexpr uint64_t launches_for_steady_time = 5;
constexpr double unsteady_time_noise = 0.1;

struct Measures {
  Figure time{0.0};
  Figure cold_read{0.0};
  Figure cold_write{0.0};
  Figure live_read{0.0};
  Figure live_write{0.0};
  Figure cold_total{0.0};  // during the kernel
  Figure live_total{0.0};
  CauseSums read_causes;
  CauseSums write_causes;
};

double scatter(double low, double high, uint64_t samples) {
  return samples == 0 ? 0 : (high - low) / std::sqrt(static_cast<double>(samples));
}

Figure with_noise(Figure figure, double more) {
  figure.noise = std::max(figure.noise, least_byte_noise) + more;
  return figure;
}

Figure live_figure(const Figure& figure, const Spread& spread) {
  return with_noise(figure, scatter(spread.low, spread.high, spread.samples));
}

Figure mean_time(const Member& member) {
  if (member.total_ns <= 0 || member.launches == 0) return {std::nullopt, Basis::measured, "not timed"};
  const KernelReport& entry = *member.entry;
  const double mean = static_cast<double>(member.total_ns) / static_cast<double>(member.launches);
  const double unsteady = entry.launches < launches_for_steady_time ? unsteady_time_noise * mean : 0;
  return {mean, entry.is_time_estimated ? Basis::estimated : Basis::measured, "",
          least_time_noise_ns + unsteady + scatter(entry.min_ns, entry.max_ns, entry.launches)};
}

Measures measure(const std::vector<Member>& members, bool per_launch) {
  if (members.empty()) {
    const Figure absent{std::nullopt, Basis::measured, "not in this run"};
    return {absent, absent, absent, absent, absent, absent, absent};
  }
  Measures sum;
  for (const Member& member : members) {
    const KernelReport& entry = *member.entry;
    const double weight = per_launch ? 1 : static_cast<double>(member.launches);
    sum.time = add_weighted(sum.time, mean_time(member), weight);
    sum.cold_read = add_weighted(sum.cold_read, with_noise(cold_read(entry), 0), weight);
    sum.cold_write = add_weighted(sum.cold_write, with_noise(cold_written(entry), 0), weight);
    const Traffic live = undisturbed_live(entry);
    sum.live_read = add_weighted(sum.live_read, live_figure(live.dram_read, live.read_spread), weight);
    sum.live_write = add_weighted(sum.live_write, live_figure(live.dram_write, live.write_spread), weight);
    sum.cold_total = add_weighted(sum.cold_total, with_noise(entry.cold.dram_total(), 0), weight);
    sum.live_total = add_weighted(sum.live_total, with_noise(live.dram_total(), 0), weight);
    sum.read_causes.add(entry.ledger.read, entry.ledger.uncounted_reads, weight);
    sum.write_causes.add(entry.ledger.write, entry.ledger.uncounted_writes, weight);
  }
  return sum;
}

Change change_between(const Figure& before, const Figure& after, double tolerance) {
  const double larger = std::max(std::abs(before.value.value_or(0)), std::abs(after.value.value_or(0)));
  return {before, after, std::max(before.noise + after.noise, tolerance * larger)};
}

Change live_change(const Figure& before, const Figure& after, double cacheable_bytes) {
  Change change = change_between(before, after, byte_tolerance);
  const double larger = std::max(before.value.value_or(0), after.value.value_or(0));
  change.noise = std::max(change.noise, cached_tolerance * std::min(larger, cacheable_bytes));
  return change;
}

void add_causes(Change& change, const CauseSums& before, const CauseSums& after) {
  if (change.significant()) change.causes = split_by_cause(before, after, change.delta(), change.noise);
}

// Like with like: an import's total has no deferred writes, so then the other run's has none either.
Change total_change(const ComparedEntry& entry, const Measures& before, const Measures& after, double cacheable_bytes) {
  if (!entry.cold) return live_change(before.live_total, after.live_total, cacheable_bytes);
  Change during = change_between(before.cold_total, after.cold_total, byte_tolerance);
  if (needs_total(entry.read, entry.write, during)) return during;
  return change_between(both_ways(entry.read.before, entry.write.before),
                        both_ways(entry.read.after, entry.write.after), byte_tolerance);
}

ComparedSide describe(const std::vector<Member>& members, std::string label) {
  ComparedSide side{std::move(label)};
  std::set<std::string> names;
  for (const Member& member : members) {
    names.insert(member.entry->name);
    side.launches += member.launches;
  }
  side.names.assign(names.begin(), names.end());
  return side;
}

// The reads, writes and totals of one launch, or of all of a group's.
void compare_bytes(ComparedEntry& entry, const Measures& before, const Measures& after, double cacheable_bytes) {
  entry.live_read = live_change(before.live_read, after.live_read, cacheable_bytes);
  entry.live_write = live_change(before.live_write, after.live_write, cacheable_bytes);
  entry.read = entry.cold ? change_between(before.cold_read, after.cold_read, byte_tolerance) : entry.live_read;
  entry.write = entry.cold ? change_between(before.cold_write, after.cold_write, byte_tolerance) : entry.live_write;
  entry.total = total_change(entry, before, after, cacheable_bytes);
  if (!entry.cold) return;
  add_causes(entry.read, before.read_causes, after.read_causes);
  add_causes(entry.write, before.write_causes, after.write_causes);
}

// The old members, each launched as often as the new run launches its shape.
std::vector<Member> at_new_launches(std::vector<Member> old_members, const std::vector<Member>& new_members) {
  if (old_members.size() == 1 && new_members.size() == 1) {
    old_members[0].launches = new_members[0].launches;
    return old_members;
  }
  std::map<std::tuple<std::string_view, Dim3, Dim3>, std::array<uint64_t, 2>> launches;
  const auto of_shape = [&launches](const Member& member) -> auto& {
    return launches[{member.entry->name, member.entry->grid, member.entry->block}];
  };
  for (const Member& member : old_members) of_shape(member)[0] += member.launches;
  for (const Member& member : new_members) of_shape(member)[1] += member.launches;
  for (Member& member : old_members) {
    const auto [before, after] = of_shape(member);
    if (before != 0 && after != 0)
      member.launches = std::llround(static_cast<double>(member.launches * after) / before);
  }
  return old_members;
}

// First what the number of launches changes, at the old bytes a launch; then what the launches themselves do.
void compare_over_run(ComparedEntry& entry, const std::vector<Member>& old_members,
                      const std::vector<Member>& new_members, double l2_bytes) {
  const Measures after = measure(new_members, false);
  const double cacheable_bytes = l2_bytes * static_cast<double>(std::max(entry.before.launches, entry.after.launches));
  ComparedEntry whole{.cold = entry.cold};
  ComparedEntry rest{.cold = entry.cold};
  compare_bytes(whole, measure(old_members, false), after, cacheable_bytes);
  compare_bytes(rest, measure(at_new_launches(old_members, new_members), false), after, cacheable_bytes);
  for (const auto part : {&ComparedEntry::read, &ComparedEntry::write, &ComparedEntry::total}) {
    Change& change = whole.*part;
    const double by_launches = change.delta() - (rest.*part).delta();
    if (std::abs(by_launches) < 0.5) continue;
    // Launches are counted exactly, so their part is a change even within the noise of the whole.
    if (2 * std::abs((rest.*part).delta()) < std::abs(by_launches))
      change.noise = std::min(change.noise, std::abs(by_launches) / 2);
    change.causes.clear();
    if (!change.significant()) continue;
    change.causes = (rest.*part).causes;
    if (change.causes.empty() && std::abs((rest.*part).delta()) >= 0.5)
      change.causes.push_back({Cause::remainder, (rest.*part).delta()});
    change.causes.insert(change.causes.begin(), {Cause::launches, by_launches});
  }
  entry.run_read = whole.read;
  entry.run_write = whole.write;
  entry.run_total = whole.total;
  if (entry.per_launch) return;
  entry.read = whole.read;
  entry.write = whole.write;
  entry.total = whole.total;
}

std::string caveat_of(const std::vector<Member>& members, bool cold) {
  for (const Member& member : members) {
    const std::string& caveat = cold ? member.entry->ledger.partial : member.entry->live.caveat;
    if (!caveat.empty()) return caveat;
  }
  return "";
}

}  // namespace

ComparedEntry compare_groups(const std::vector<Member>& old_members, const std::string& old_label,
                             const std::vector<Member>& new_members, const std::string& new_label, bool per_launch,
                             double l2_bytes) {
  const Measures before = measure(old_members, per_launch);
  const Measures after = measure(new_members, per_launch);
  ComparedEntry entry;
  entry.before = describe(old_members, old_label);
  entry.after = describe(new_members, new_label);
  entry.per_launch = per_launch;
  entry.cold = (old_members.empty() || before.cold_read.value || before.cold_total.value) &&
               (new_members.empty() || after.cold_read.value || after.cold_total.value);
  entry.before.caveat = caveat_of(old_members, entry.cold);
  entry.after.caveat = caveat_of(new_members, entry.cold);
  entry.time = change_between(before.time, after.time, time_tolerance);
  const double launches = per_launch ? 1 : static_cast<double>(std::max(entry.before.launches, entry.after.launches));
  compare_bytes(entry, before, after, launches * l2_bytes);
  compare_over_run(entry, old_members, new_members, l2_bytes);
  const bool is_by_total = needs_total(entry.read, entry.write, entry.total);
  const double old_weight = per_launch ? static_cast<double>(entry.before.launches) : 1;
  const double new_weight = per_launch ? static_cast<double>(entry.after.launches) : 1;
  for (const Change* change : is_by_total ? std::vector{&entry.total} : std::vector{&entry.read, &entry.write}) {
    if (!change->comparable() && !old_members.empty() && !new_members.empty()) continue;
    entry.bytes_moved +=
        std::abs(new_weight * change->after.value.value_or(0) - old_weight * change->before.value.value_or(0));
  }
  // Live bytes beside cold ones depend on the neighbouring launches, so they do not decide.
  const bool changed = entry.time.significant() || entry.read.significant() || entry.write.significant() ||
                       (is_by_total && entry.total.significant()) || entry.before.launches != entry.after.launches;
  entry.outcome = changed ? Outcome::changed : Outcome::unchanged;
  if (old_members.empty()) entry.outcome = Outcome::added;
  if (new_members.empty()) entry.outcome = Outcome::removed;
  return entry;
}

Change time_change(const std::vector<Member>& old_members, const std::vector<Member>& new_members) {
  return change_between(measure(old_members, false).time, measure(new_members, false).time, time_tolerance);
}

Change bytes_change(const Figure& before, const Figure& after) {
  return change_between(with_noise(before, 0), with_noise(after, 0), byte_tolerance);
}

}  // namespace dramlens::report
