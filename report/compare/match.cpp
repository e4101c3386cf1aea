#include "report/compare/match.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <set>
#include <stdexcept>

#include "config/options/name_filter.h"
#include "profile/demangle.h"

namespace dramlens::report {
namespace {

using Key = std::function<std::string(const KernelReport&)>;

std::string name_key(const KernelReport& entry) {
  return entry.name;
}

std::string shape_key(const KernelReport& entry) {
  return fmt::format("{}\n{}\n{}\n{}", entry.name, entry.grid, entry.block, entry.shared_bytes);
}

// Tuning changes tile sizes and switches, in template arguments or spelt into the name itself.
std::string tuning_key(const KernelReport& entry) {
  const std::string_view name = entry.name;
  std::string key;
  for (size_t i = 0; i < name.size(); ++i) {
    const size_t word = name.substr(i, 4) == "true" ? 4 : name.substr(i, 5) == "false" ? 5 : 0;
    if (word == 0 && (name[i] < '0' || name[i] > '9')) {
      key += name[i];
    } else if (!key.ends_with('#')) {
      key += '#';
    }
    if (word != 0) i += word - 1;
  }
  return key;
}

std::string function_key(const KernelReport& entry) {
  return function_name(entry.name);
}

std::string nvtx_key(const KernelReport& entry) {
  std::set<std::string_view> paths;
  for (const NvtxShare& share : entry.nvtx) {
    if (!share.path.empty()) paths.emplace(share.path);
  }
  return fmt::format("{}", fmt::join(paths, "\n"));
}

// The order of magnitude of a launch, to choose between entries that a key cannot tell apart.
double magnitude(const KernelReport& entry) {
  const double bytes = entry.total_bytes();
  const double amount = bytes > 0 ? bytes : static_cast<double>(entry.total_ns);
  return std::log1p(amount / static_cast<double>(std::max<uint64_t>(entry.launches, 1)));
}

class Matcher {
 public:
  Matcher(const std::vector<KernelReport>& old_entries, const std::vector<KernelReport>& new_entries)
      : m_entries{&old_entries, &new_entries},
        m_taken{std::vector<bool>(old_entries.size()), std::vector<bool>(new_entries.size())} {}

  void pair_as_asked(const UserPair& pair) { add({select(0, pair.old_name), select(1, pair.new_name), "user"}); }

  // The same number of launches of a shape, divided in another way.
  void pair_unlike_splits() {
    for (const auto& [name, group] : groups(shape_key, false)) {
      std::array<std::multiset<uint64_t>, 2> parts;
      for (size_t side = 0; side < 2; ++side) {
        for (const size_t i : group[side]) parts[side].insert((*m_entries[side])[i].launches);
      }
      const auto sum = [&](size_t side) { return std::reduce(parts[side].begin(), parts[side].end()); };
      if (parts[0] != parts[1] && sum(0) == sum(1) && sum(0) > 0) add({group[0], group[1], "exact"});
    }
  }

  // Entries that also share their GPU model, NVTX ranges and launch count get the first choice.
  void pair_closest(const Key& key, const char* how) {
    const Key on_one_gpu = [&](const KernelReport& entry) { return key(entry) + entry.gpu; };
    const Key narrow = [&](const KernelReport& entry) {
      return fmt::format("{}\n{}\n{}\n{}", on_one_gpu(entry), nvtx_key(entry), entry.graph, entry.launches);
    };
    for (const Key* each : {&narrow, &on_one_gpu, &key}) {
      for (auto& [name, group] : groups(*each, false)) pair_in_order(group, how);
    }
  }

  // For weak evidence. `among_all` also counts entries that have a partner already.
  void pair_if_alone(const Key& key, const char* how, bool among_all) {
    for (const auto& [name, group] : groups(key, among_all)) {
      if (group[0].size() != 1 || group[1].size() != 1 || m_taken[0][group[0][0]] || m_taken[1][group[1][0]]) continue;
      add({group[0], group[1], how});
    }
  }

  std::vector<Match> finish() {
    for (size_t i = 0; i < m_taken[0].size(); ++i) {
      if (!m_taken[0][i]) add({{i}, {}, ""});
    }
    for (size_t i = 0; i < m_taken[1].size(); ++i) {
      if (!m_taken[1][i]) add({{}, {i}, ""});
    }
    return std::move(m_matches);
  }

 private:
  using Group = std::array<std::vector<size_t>, 2>;

  void add(Match match) {
    for (const size_t i : match.old_entries) m_taken[0][i] = true;
    for (const size_t i : match.new_entries) m_taken[1][i] = true;
    m_matches.push_back(std::move(match));
  }

  std::vector<size_t> select(size_t side, const std::string& name) const {
    const config::NameFilter filter(name);
    std::vector<size_t> found;
    for (size_t i = 0; i < m_taken[side].size(); ++i) {
      if (!m_taken[side][i] && filter.matches((*m_entries[side])[i].name)) found.push_back(i);
    }
    if (found.empty()) {
      throw std::runtime_error(
          fmt::format("--pair: no unpaired kernel of the {} run matches \"{}\".", side == 0 ? "old" : "new", name));
    }
    return found;
  }

  std::map<std::string, Group> groups(const Key& key, bool among_all) const {
    std::map<std::string, Group> found;
    for (size_t side = 0; side < 2; ++side) {
      for (size_t i = 0; i < m_taken[side].size(); ++i) {
        if (m_taken[side][i] && !among_all) continue;
        const KernelReport& entry = (*m_entries[side])[i];
        const std::string name = key(entry);
        if (!name.empty()) found[to_string(entry.kind) + name][side].push_back(i);
      }
    }
    return found;
  }

  // Smallest with smallest. The side with more entries skips those that its next one beats.
  void pair_in_order(Group& group, const char* how) {
    const auto size_of = [&](size_t side, size_t i) { return magnitude((*m_entries[side])[i]); };
    for (size_t side = 0; side < 2; ++side) {
      std::stable_sort(group[side].begin(), group[side].end(),
                       [&](size_t a, size_t b) { return size_of(side, a) < size_of(side, b); });
    }
    const size_t few = group[0].size() <= group[1].size() ? 0 : 1;
    const size_t many = 1 - few;
    size_t spare = group[many].size() - group[few].size();
    size_t next = 0;
    for (const size_t i : group[few]) {
      const auto distance = [&](size_t at) { return std::abs(size_of(many, group[many][at]) - size_of(few, i)); };
      for (; spare > 0 && distance(next + 1) <= distance(next); --spare) ++next;
      const size_t partner = group[many][next++];
      add({{few == 0 ? i : partner}, {few == 0 ? partner : i}, how});
    }
  }

  std::array<const std::vector<KernelReport>*, 2> m_entries;
  std::array<std::vector<bool>, 2> m_taken;
  std::vector<Match> m_matches;
};

}  // namespace

std::vector<Match> match_entries(const std::vector<KernelReport>& old_entries,
                                 const std::vector<KernelReport>& new_entries, const std::vector<UserPair>& pairs,
                                 UnlikeSplits splits) {
  Matcher matcher(old_entries, new_entries);
  for (const UserPair& pair : pairs) matcher.pair_as_asked(pair);
  if (splits == UnlikeSplits::match_whole) matcher.pair_unlike_splits();
  matcher.pair_closest(shape_key, "exact");
  matcher.pair_closest(name_key, "name");
  matcher.pair_closest(tuning_key, "tuning");
  // Frameworks run unrelated operations through one function template, so it must be the only one of its name.
  matcher.pair_if_alone(function_key, "function", true);
  matcher.pair_if_alone(nvtx_key, "nvtx", false);
  return matcher.finish();
}

}  // namespace dramlens::report
