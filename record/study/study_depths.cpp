#include "record/study/study_depths.h"

#include <algorithm>
#include <utility>

#include "profile/series.h"

namespace dramlens::record {
namespace {

// Of the run's bytes, studies leave out the first share. They are taken up again when it has grown to the second.
constexpr double light_share = 0.005;
constexpr double most_unstudied_share = 0.0125;
// Joining a round of passes that is due anyway costs little, and one of their own a second.
constexpr double most_unstudied_share_before_round = 0.0075;

}  // namespace

// The first few grids of a series are studied, and then each that is far from all of those. Returns 0 for these.
Id StudyDepths::stand_in_for(const Work& work) {
  const std::optional<SeriesMember> member = m_studies_all ? std::nullopt : work.series_member();
  if (!member) return 0;
  std::map<uint64_t, Id>& grids = m_series[member->series];
  const auto [own, is_new] = grids.emplace(member->blocks, work.family);
  if (!is_new) return 0;
  auto first = own;
  auto last = own;
  while (first != grids.begin() && is_drift(std::prev(first)->first, first->first)) --first;
  while (std::next(last) != grids.end() && is_drift(last->first, std::next(last)->first)) ++last;
  if (static_cast<size_t>(std::distance(first, last)) < grids_before_series) return 0;
  Id nearest = 0;
  for (const auto& [blocks, family] : std::ranges::subrange(first, std::next(last))) {
    if (m_families.contains(family) && is_drift(blocks, member->blocks) && (nearest == 0 || blocks < member->blocks))
      nearest = family;
  }
  return nearest;
}

const char* StudyDepths::note_launch(const Work& work) {
  const auto [entry, is_new] = m_shapes.try_emplace(work.shape);
  ShapeState& shape = entry->second;
  ++shape.launches;
  if (!is_new) return nullptr;
  if (!m_families.contains(work.family) && !m_stand_ins.contains(work.family)) {
    if (const Id nearest = stand_in_for(work)) m_stand_ins[work.family] = nearest;
  }
  const auto stand_in = m_stand_ins.find(work.family);
  const bool is_in_series = stand_in != m_stand_ins.end();
  shape.family = is_in_series ? stand_in->second : work.family;
  Family& family = m_families[shape.family];
  family.shapes.push_back(work.shape);
  shape.is_wanted = m_studies_all || family.shapes.size() == 1 || family.is_wanted ||
                    (!is_in_series && m_new_arguments++ < first_new_arguments);
  if (shape.is_wanted) return nullptr;
  return is_in_series ? "it is one of a series of like grids, of which a few are studied; --study all studies each"
                      : "it differs from a studied launch only in its arguments, and moved few bytes; --study all "
                        "studies it";
}

void StudyDepths::note_reading(Id shape, const Reading& reading) {
  const auto found = m_shapes.find(shape);
  if (found == m_shapes.end()) return;
  ShapeState& state = found->second;
  if (state.readings++ == 0) state.traffic = reading.sm_traffic();
  // What it stores reaches DRAM sooner or later.
  const double stored = reading.sm_traffic() - reading.bytes(counter::l2_reads).value_or(0);
  state.dram_bytes +=
      reading.bytes(counter::dram_read).value_or(0) + std::max(stored, reading.bytes(counter::dram_write).value_or(0));
}

bool StudyDepths::has_reading(Id shape) const {
  const auto found = m_shapes.find(shape);
  return found != m_shapes.end() && found->second.readings != 0;
}

bool StudyDepths::wants(Id shape) const {
  const auto found = m_shapes.find(shape);
  return found != m_shapes.end() && found->second.is_wanted;
}

void StudyDepths::begin(Id shape) {
  ShapeState& begun = m_shapes.at(shape);
  begun.is_wanted = false;
  begun.is_studied = true;
  Family& family = m_families.at(begun.family);
  if (!std::exchange(family.is_wanted, false)) return;
  for (const Id other : family.shapes) {
    ShapeState& sibling = m_shapes.at(other);
    sibling.is_wanted &=
        sibling.readings != 0 && begun.readings != 0 && !is_similar_traffic(sibling.traffic, begun.traffic);
  }
  family.is_wanted = std::ranges::any_of(family.shapes, [this](Id other) { return wants(other); });
}

void StudyDepths::want_again(Id shape) {
  ShapeState& state = m_shapes.at(shape);
  state.is_studied = false;
  state.is_wanted = m_families.at(state.family).is_wanted = true;
}

void StudyDepths::add_groups(const Family& family, std::vector<Group>& groups) const {
  const auto first = std::ssize(groups);
  uint64_t unread_launches = 0;
  std::vector<Id> unread;
  for (const Id id : family.shapes) {
    const ShapeState& shape = m_shapes.at(id);
    if (shape.readings == 0) {
      unread_launches += shape.launches;
      unread.push_back(id);
      continue;
    }
    auto group = std::find_if(groups.begin() + first, groups.end(),
                              [&](const Group& each) { return is_similar_traffic(each.traffic, shape.traffic); });
    if (group == groups.end()) group = groups.insert(groups.end(), {.traffic = shape.traffic});
    group->shapes.push_back(id);
    group->bytes += shape.dram_bytes * static_cast<double>(shape.launches) / static_cast<double>(shape.readings);
    group->is_studied |= shape.is_studied || shape.is_wanted;
  }
  const auto heaviest = std::ranges::max_element(groups.begin() + first, groups.end(), {}, &Group::bytes);
  if (heaviest == groups.end()) return;
  const ShapeState& like = m_shapes.at(heaviest->shapes.front());
  heaviest->bytes += like.dram_bytes * static_cast<double>(unread_launches) / static_cast<double>(like.readings);
  for (const Id id : unread) {
    heaviest->shapes.push_back(id);
    heaviest->is_studied |= m_shapes.at(id).is_studied;
  }
}

// Each has its share of the run in place of its bytes.
std::vector<StudyDepths::Group> StudyDepths::lightest_first() const {
  std::vector<Group> groups;
  for (const auto& [id, family] : m_families) add_groups(family, groups);
  double total = 0;
  for (const Group& group : groups) total += group.bytes;
  for (Group& group : groups) group.bytes /= std::max(total, 1.0);
  std::ranges::sort(groups, {}, [](const Group& group) { return std::pair(group.bytes, group.shapes.front()); });
  return groups;
}

std::unordered_set<Id> StudyDepths::light_shapes() const {
  std::unordered_set<Id> light;
  if (m_studies_all) return light;
  double share = 0;
  for (const Group& group : lightest_first()) {
    share += group.bytes;
    if (share > light_share) break;
    light.insert(group.shapes.begin(), group.shapes.end());
  }
  return light;
}

bool StudyDepths::review(bool is_round_due) {
  std::vector<Group> unstudied = lightest_first();
  std::erase_if(unstudied, std::mem_fn(&Group::is_studied));
  double share = 0;
  for (const Group& group : unstudied) share += group.bytes;
  if (share <= (is_round_due ? most_unstudied_share_before_round : most_unstudied_share)) return false;
  for (; share > light_share; unstudied.pop_back()) {
    share -= unstudied.back().bytes;
    for (const Id shape : unstudied.back().shapes) want_again(shape);
  }
  return true;
}

}  // namespace dramlens::record
