#include "collectors/cupti/counter_sets.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <span>

#include "profile/counters.h"
#include "profile/legacy_metrics.h"
#include "record/study/counter_source.h"

namespace dramlens::collectors {
namespace {

using namespace counter;

MetricNames offered(const MetricCatalog& catalog, const std::vector<Counter>& counters) {
  MetricNames names;
  for (const Counter& counter : counters) {
    if (catalog.has(counter.name)) {
      names.emplace_back(counter.name);
    } else if (catalog.has(counter.other_name)) {
      names.emplace_back(counter.other_name);
    }
  }
  return names;
}

bool fits_one_pass(const std::string& chip, const MetricNames& names) {
  MetricHost host(chip);
  host.add_group(names);
  return host.passes() == 1;
}

bool add_if_it_fits(const std::string& chip, MetricNames& pass, const std::string& name) {
  pass.push_back(name);
  if (fits_one_pass(chip, pass)) return true;
  pass.pop_back();
  return false;
}

// Moves into `pass` those of `names` that fit beside what it has, and returns the others.
MetricNames pack(const std::string& chip, MetricNames& pass, const MetricNames& names) {
  MetricNames all = pass;
  all.insert(all.end(), names.begin(), names.end());
  if (names.empty() || fits_one_pass(chip, all)) {
    pass = all;
    return {};
  }
  MetricNames left;
  for (const std::string& name : names) {
    if (!add_if_it_fits(chip, pass, name)) left.push_back(name);
  }
  return left;
}

using Counters = std::vector<Counter>;

// Beside DRAM's in the live set. Keep it small: each kind of unit that counts in a pass adds writes, and so noise, to a
// drain.
Counters live_counters() {
  return {duration, l2_reads, l2_writes, host_access, peer_access, l2_reductions, l2_atomics, ecc_fills};
}

// The passes as they fit on Hopper. On other chips, what does not fit moves. A window's reads come before its misses,
// which are then counted only if it has any.
std::vector<Counters> ledger_passes() {
  return {{l2_read_misses, promoted, l1_loads, l1_load_hits, l1_stores},
          {tagged_reads, tagged_writes, host_reads},
          {far_hits, tagged_far_hits},
          {tagged_misses, reduction_misses, atomic_misses},
          {constant_misses, l2_fills, tma_loads, tma_stores},
          {local_loads, local_load_misses, local_stores},
          {texture_loads}};
}

// Where the tensor cores' and the usage counters find room on Hopper: in each of those passes, and in one more.
std::vector<Counters> fillers_on_hopper() {
  return {{{"sm__ops_path_tensor_src_bf16_dst_fp32.sum"}},
          {},
          {},
          {},
          {{"sm__ops_path_tensor_op_hgmma_src_fp16.sum"},
           {"sm__ops_path_tensor_src_fp64.sum"},
           occupancy,
           l2_usage[3],
           l1_usage[1]},
          {{"sm__ops_path_tensor_op_hmma_src_fp16_dst_fp16.sum"},
           {"sm__ops_path_tensor_src_fp8.sum"},
           l2_usage[0],
           l1_usage[0],
           sm_usage[0]},
          {{"sm__ops_path_tensor_op_hmma_src_fp16_dst_fp32.sum"}, l2_usage[1]},
          {{"sm__ops_path_tensor_src_tf32_dst_fp32.sum"}, l2_usage[2], l1_usage[2]}};
}

MetricNames patching_counters(const MetricCatalog& catalog) {
  Counters counters{loaded, loaded_async, stored};
  counters.insert(counters.end(), operations.begin(), operations.end());
  return offered(catalog, counters);
}

MetricNames live_set(const std::string& chip, const MetricCatalog& catalog, MetricNames& left_over) {
  MetricNames live = offered(catalog, {dram_read, dram_write});
  if (live.size() != 2) {
    throw Problem("counters-unsupported",
                  fmt::format("the {} chip has no DRAM counters. Profile on a discrete GPU, Turing or newer.", chip));
  }
  left_over = pack(chip, live, offered(catalog, live_counters()));
  return live;
}

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replace = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replace, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

std::string nearest(const std::vector<std::string>& names, std::string_view typed) {
  return *std::ranges::min_element(names, {}, [typed](const std::string& name) { return edit_distance(name, typed); });
}

std::string suggestion(const MetricCatalog& catalog, const std::string& typed) {
  const size_t dot = std::min(typed.find('.'), typed.size());
  std::vector<std::string> names = catalog.base_names();
  for (const std::string& name : legacy_metric_names()) names.push_back(name);
  std::string base = nearest(names, std::string_view(typed).substr(0, dot));
  const std::vector<std::string> suffixes = catalog.suffixes(base);
  if (suffixes.empty()) return base;
  return base + nearest(suffixes, dot < typed.size() ? typed.substr(dot) : ".sum");
}

std::string chip_spelling(const MetricCatalog& catalog, const std::string& typed) {
  const MetricNames spellings = spellings_of(typed);
  const auto known = std::ranges::find_if(spellings, [&](const std::string& name) { return catalog.has(name); });
  return known != spellings.end() ? *known : spellings.front();
}

// The CUPTI metrics behind `wanted` that none of `groups` holds.
MetricNames resolve(const MetricCatalog& catalog, const MetricNames& wanted, const std::vector<MetricNames>& groups,
                    CounterSets& sets) {
  MetricNames found;
  const auto is_new = [&](const std::string& name) {
    const auto holds = [&name](const MetricNames& group) { return std::ranges::count(group, name) > 0; };
    return !holds(found) && std::ranges::none_of(groups, holds);
  };
  for (const std::string& typed : wanted) {
    MetricNames parts = modern_metrics(typed);
    if (parts.empty()) parts = {typed};
    for (std::string& part : parts) part = chip_spelling(catalog, part);
    if (std::ranges::all_of(parts, [&](const std::string& part) { return catalog.has(part); })) {
      std::ranges::copy_if(parts, std::back_inserter(found), is_new);
      continue;
    }
    const std::string near = suggestion(catalog, typed);
    sets.problems.emplace_back(
        "unknown-metric",
        fmt::format("the {} chip has no metric '{}', so it is left out.{} `dramlens metrics` lists them.", sets.chip,
                    typed, near == typed ? "" : " Did you mean " + near + "?"));
  }
  return found;
}

// Packs counters into groups of one pass each. CUPTI's own packing may spread the parts of a metric over two passes,
// and then neither has its value.
class PassPacker {
 public:
  explicit PassPacker(std::string chip) : m_chip(std::move(chip)) {}

  // For counters that are likely to fit one pass, which takes a single question to find out.
  void add_pass(const MetricNames& names) {
    MetricNames pass;
    const MetricNames left = pack(m_chip, pass, names);
    if (!pass.empty()) m_passes.push_back(pass);
    m_left.insert(m_left.end(), left.begin(), left.end());
  }

  void add(const MetricNames& names) { m_left.insert(m_left.end(), names.begin(), names.end()); }

  // These are left out where they would need several passes.
  void add_optional(const MetricNames& names) {
    add(names);
    m_optional = names;
  }

  void append_to(std::vector<MetricNames>& groups) {
    MetricNames needing_several;
    for (const std::string& name : m_left) {
      if (find_room(name)) continue;
      if (fits_one_pass(m_chip, {name})) {
        m_passes.push_back({name});
      } else if (std::ranges::count(m_optional, name) == 0) {
        needing_several.push_back(name);
      }
    }
    groups.insert(groups.end(), m_passes.begin(), m_passes.end());
    if (!needing_several.empty()) groups.push_back(needing_several);
  }

 private:
  // Neighbours compete for the same hardware, so the search starts after the pass that took the last one.
  bool find_room(const std::string& name) {
    for (size_t tries = 0; tries < m_passes.size(); ++tries) {
      MetricNames& pass = m_passes[m_turn++ % m_passes.size()];
      // Counters in the SMs make a range take 1.5 ms instead of 0.2, and each buffer needs ranges of its own.
      if (counts_in_sms(name) && std::ranges::any_of(pass, counts_a_window)) continue;
      if (add_if_it_fits(m_chip, pass, name)) return true;
    }
    return false;
  }

  std::string m_chip;
  std::vector<MetricNames> m_passes;
  MetricNames m_left;
  MetricNames m_optional;
  size_t m_turn = 0;
};

// One counter for each kind of floating-point input. One that needs several passes gives way to its instructions'
// counters, and each of those to its dense and sparse halves.
MetricNames tensor_counters(const std::string& chip, const MetricCatalog& catalog) {
  MetricNames all = catalog.base_names();
  std::erase_if(all, [](const std::string& base) {
    const auto has = [&base](const char* part) { return base.find(part) != std::string::npos; };
    return !base.starts_with(tensor_prefix) || has("_src_int") || has("_sparsity") || has("_realtime");
  });
  MetricNames names;
  const auto take = [&](const std::string& base) {
    const bool fits = catalog.has(base + ".sum") && fits_one_pass(chip, {base + ".sum"});
    if (fits) names.push_back(base + ".sum");
    return fits;
  };
  for (const std::string& base : all) {
    const std::string input = base.substr(tensor_prefix.size());
    if (!input.starts_with("src_") || take(base)) continue;
    for (const std::string& part : all) {
      const bool is_part =
          part.substr(tensor_prefix.size()).starts_with("op_") && part.find(input) != std::string::npos;
      if (!is_part || take(part)) continue;
      for (const char* half : {"_sparsity_off", "_sparsity_on"}) take(part + half);
    }
  }
  return names;
}

}  // namespace

CounterSets single_pass_sets(const std::string& chip, const MetricNames& wanted) {
  const MetricCatalog catalog(chip);
  MetricNames unused;
  CounterSets sets{chip, {live_set(chip, catalog, unused)}, {}};
  for (const std::string& name : pack(chip, sets.groups[0], resolve(catalog, wanted, sets.groups, sets))) {
    sets.problems.emplace_back("metric-needs-passes",
                               fmt::format("{} needs a pass of its own, so it is left out. Use --mode explain.", name));
  }
  return sets;
}

CounterSets study_sets(const std::string& chip, const MetricNames& wanted) {
  const MetricCatalog catalog(chip);
  MetricNames left_over;
  CounterSets sets{chip, {live_set(chip, catalog, left_over)}, {}};

  std::vector<MetricNames> passes;
  for (const Counters& pass : ledger_passes()) passes.push_back(offered(catalog, pass));
  PassPacker plain(chip);
  for (const MetricNames& pass : passes) plain.add_pass(pass);
  std::ranges::copy(tensor_counters(chip, catalog), std::back_inserter(left_over));
  std::vector<Counter> usage{occupancy};
  for (const auto& unit : std::initializer_list<std::span<const Counter>>{l2_usage, l1_usage, sm_usage})
    usage.insert(usage.end(), unit.begin(), unit.end());
  const MetricNames of_usage = offered(catalog, usage);
  plain.add(left_over);
  plain.add_optional(of_usage);

  const MetricNames of_threads = patching_counters(catalog);
  PassPacker patched(chip);
  patched.add_pass(of_threads);

  passes.insert(passes.end(), {sets.groups[0], left_over, of_usage, of_threads});
  for (const std::string& name : resolve(catalog, wanted, passes, sets)) {
    (patches_kernels(name) ? patched : plain).add({name});
  }
  plain.append_to(sets.groups);
  patched.append_to(sets.groups);
  return sets;
}

std::optional<CounterSets> known_study_sets(const std::string& chip) {
  if (chip != "GH100") return std::nullopt;
  const std::vector<Counters> fillers = fillers_on_hopper();
  std::vector<Counters> passes = ledger_passes();
  passes.resize(fillers.size());
  for (size_t i = 0; i < passes.size(); ++i) passes[i].insert(passes[i].end(), fillers[i].begin(), fillers[i].end());
  Counters live = live_counters();
  live.insert(live.begin(), {dram_read, dram_write});
  passes.insert(passes.begin(), live);

  const MetricCatalog catalog(chip);
  CounterSets sets{chip, {}, {}};
  for (const Counters& pass : passes) {
    sets.groups.push_back(offered(catalog, pass));
    if (sets.groups.back().size() != pass.size()) return std::nullopt;
  }
  sets.groups.push_back(patching_counters(catalog));
  return sets;
}

MetricNames sampling_set(const std::string& chip) {
  return offered(MetricCatalog(chip, CUPTI_PROFILER_TYPE_PM_SAMPLING), {dram_read, dram_write, pcie_read, pcie_write});
}

}  // namespace dramlens::collectors
