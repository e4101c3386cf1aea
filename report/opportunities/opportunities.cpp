#include "report/opportunities/opportunities.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "report/opportunities/rules.h"
#include "report/short_names.h"

namespace dramlens::report {
namespace {

// Of a step's bytes.
constexpr double least_worth_changing = 0.01;

void add_once(std::vector<std::string>& names, const std::string& name) {
  if (std::ranges::count(names, name) == 0) names.push_back(name);
}

class Promises {
 public:
  Promises(const FlowInput& input, const Report& report)
      : m_input(input), m_flow(input.flow), m_program(input.program), m_report(report) {}

  double bytes_of(const Candidate& candidate) const {
    double bytes = -candidate.added_bytes;
    for (const Candidate::Claim& claim : candidate.claims) bytes += still_free(claim);
    return bytes;
  }

  // Layers that repeat a pattern share one opportunity.
  void take(const Candidate& candidate) {
    std::vector<std::optional<uint32_t>> pattern;
    for (const size_t launch : candidate.change.empty() ? candidate.launches : std::vector<size_t>())
      pattern.insert(pattern.end(), {m_input.place(launch).function, m_input.place(launch).operation});
    const auto [entry, is_new] = m_by_pattern.try_emplace({candidate.id + candidate.change, pattern}, m_found.size());
    if (is_new) m_found.push_back(first_of_pattern(candidate));
    Opportunity& opportunity = m_found[entry->second];
    const double saved = bytes_of(candidate);
    opportunity.step_bytes += saved;
    for (const size_t launch : candidate.launches) name_places(opportunity, m_flow.launches[launch].site);
    for (const Candidate::Claim& claim : candidate.claims) {
      const FlowLaunch& launch = m_flow.launches[claim.at.launch];
      const double bytes = still_free(claim) * saved / (saved + candidate.added_bytes);
      const bool is_removed =
          candidate.removes_launches && std::ranges::count(candidate.launches, claim.at.launch) != 0;
      if (launch.is_bound_by_dram || (is_removed && bytes > 0))
        opportunity.step_ns = opportunity.step_ns.value_or(0) + launch.nanoseconds * bytes / launch.dram.both();
      m_taken_from_entry[*m_program.sites[launch.site].entries.begin()] += bytes;
      Moved& taken = m_taken[claim.at];
      taken += {claim.share.read * (1 - taken.read), claim.share.written * (1 - taken.written)};
      if (const auto& tensor = m_flow[claim.at].tensor; tensor && bytes > 0) opportunity.tensors.insert(*tensor);
    }
  }

  // Waste inside a kernel shrinks with the bytes that are left to it.
  void take_findings(const Steps& steps) {
    std::map<size_t, std::vector<size_t>> sites_of_entry;
    for (const auto& [site, launches] : steps.site_launches)
      sites_of_entry[*m_program.sites[site].entries.begin()].push_back(site);
    const std::vector<std::string> labels = entry_labels(m_report.kernels);
    for (const Finding& finding : m_report.findings) {
      if (!finding.actionable || !finding.kernel || !sites_of_entry.contains(*finding.kernel)) continue;
      const KernelReport& entry = m_report.kernels[*finding.kernel];
      Opportunity opportunity{.id = finding.id,
                              .text = fmt::format("{}: {}", labels[*finding.kernel], finding.text),
                              .next_step = finding.next_step,
                              .is_finding = true};
      double step_share = 0;
      for (const size_t site : sites_of_entry[*finding.kernel]) {
        step_share += steps.site_launches.at(site) / static_cast<double>(entry.launches);
        name_places(opportunity, site);
      }
      double& taken = m_taken_from_entry[*finding.kernel];
      const double left = std::max(0.0, step_share * entry.total_bytes() - taken);
      if (left <= 0) continue;
      taken += opportunity.step_bytes = left * std::min(1.0, finding.total_bytes / entry.total_bytes());
      const auto nanoseconds = static_cast<double>(entry.total_ns);
      if (follows_its_bytes(entry, entry.total_bytes(), nanoseconds, m_report))
        opportunity.step_ns = nanoseconds * opportunity.step_bytes / entry.total_bytes();
      m_found.push_back(std::move(opportunity));
    }
  }

  std::vector<Opportunity> finish(const Steps& steps) {
    const double step_bytes = steps.bytes();
    std::erase_if(m_found,
                  [&](const Opportunity& each) { return each.step_bytes <= least_worth_changing * step_bytes; });
    for (Opportunity& each : m_found) {
      if (steps.waits_for_host()) each.step_ns.reset();
      if (!each.is_finding) each.text = fmt::format("{}: {}.", place_of(each), each.text);
    }
    std::ranges::stable_sort(m_found, std::greater(), [](const Opportunity& each) {
      return std::pair(each.step_ns.value_or(0), each.step_bytes);
    });
    return std::move(m_found);
  }

 private:
  double still_free(const Candidate::Claim& claim) const {
    const auto found = m_taken.find(claim.at);
    const Moved taken = found != m_taken.end() ? found->second : Moved();
    const Moved& bytes = m_flow[claim.at].dram;
    return bytes.read * claim.share.read * (1 - taken.read) + bytes.written * claim.share.written * (1 - taken.written);
  }

  void name_places(Opportunity& opportunity, size_t index) const {
    const Site& site = m_program.sites[index];
    const Place& place = m_program.places[site.place];
    if (place.function && m_program.frames[*place.function].line != 0)
      add_once(opportunity.lines, m_program.frames[*place.function].file_and_line());
    if (place.module) add_once(opportunity.modules, m_program.frames[*place.module].name);
    opportunity.entries.insert(site.entries.begin(), site.entries.end());
  }

  std::string place_of(const Opportunity& opportunity) const {
    constexpr size_t most_names = 3;
    std::vector<std::string> names = opportunity.lines;
    for (const size_t entry : names.empty() ? opportunity.entries : std::set<size_t>())
      add_once(names, shorten_names({entry_at(m_report, entry).name}).front());
    const size_t more = names.size() - std::min(names.size(), most_names);
    names.resize(names.size() - more);
    if (more != 0) names.back() += fmt::format(" and {} more", more);
    if (!opportunity.modules.empty()) {
      const std::string all_layers = fold_layers(opportunity.modules.front());
      const bool is_repeated = std::ranges::count(opportunity.modules, all_layers, fold_layers) > 1;
      names.push_back(is_repeated ? all_layers : opportunity.modules.front());
    }
    return fmt::to_string(fmt::join(names, ", "));
  }

  Opportunity first_of_pattern(const Candidate& candidate) const {
    Opportunity opportunity{candidate.id, candidate.text, candidate.next_step};
    std::map<size_t, size_t> numbers;
    for (const size_t launch : candidate.launches) {
      numbers[launch] = opportunity.launches.size();
      opportunity.launches.push_back(m_flow.launches[launch].site);
    }
    std::map<UseRef, Moved> shares;
    for (const Candidate::Claim& claim : candidate.claims) shares[claim.at] += claim.share;
    for (const auto& [launch, number] : numbers) {
      for (size_t index = 0; index < m_flow.launches[launch].uses.size(); ++index) {
        const Use& use = m_flow[{launch, index}];
        const Moved& share = shares[{launch, index}];
        if (use.dram.written > 0)
          opportunity.edges.push_back({number, std::nullopt, use.tensor, use.dram.written, share.written > 0});
        if (!use.reads || use.dram.read <= 0) continue;
        const std::vector<UseRef>& writers = m_flow.values[*use.reads].writers;
        const auto from = writers.empty() ? numbers.end() : numbers.find(writers.front().launch);
        opportunity.edges.push_back({from != numbers.end() ? std::optional(from->second) : std::nullopt, number,
                                     use.tensor, use.dram.read, share.read > 0});
      }
    }
    return opportunity;
  }

  const FlowInput& m_input;
  const Dataflow& m_flow;
  const ProgramReport& m_program;
  const Report& m_report;
  std::map<UseRef, Moved> m_taken;  // shares
  std::map<size_t, double> m_taken_from_entry;
  std::map<std::pair<std::string, std::vector<std::optional<uint32_t>>>, size_t> m_by_pattern;
  std::vector<Opportunity> m_found;
};

}  // namespace

std::vector<Opportunity> opportunities_in(const Dataflow& flow, const ProgramReport& program, const Report& report) {
  using namespace opportunity_rules;
  if (!program.steps) return {};
  const FlowInput input{flow, program};
  Promises promises(input, report);
  std::vector<std::pair<double, Candidate>> candidates;
  for (const auto rule : {upcast, opportunity_rules::copy, unread, mostly_unchanged, fuse}) {
    for (Candidate& candidate : rule(input)) {
      const double alone = promises.bytes_of(candidate);
      candidates.emplace_back(alone, std::move(candidate));
    }
  }
  // Where two save about the same, the one that names the cause has the simpler remedy.
  std::ranges::stable_sort(candidates, std::greater(),
                           [](const auto& each) { return each.first * (each.second.id == "fuse" ? 0.8 : 1); });
  for (const auto& [alone, candidate] : candidates) {
    // With less than half left, it is another way to make a saving that is already listed.
    if (alone > 0 && promises.bytes_of(candidate) >= alone / 2) promises.take(candidate);
  }
  promises.take_findings(*program.steps);
  return promises.finish(*program.steps);
}

}  // namespace dramlens::report
