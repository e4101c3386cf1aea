#include "report/program/site_bytes.h"

#include <cmath>
#include <utility>

namespace dramlens::report {
namespace {

Moved totals_of(const KernelReport& entry) {
  return {entry.total_read.value.value_or(0),
          entry.total_write.value.value_or(0) + entry.total_write_by_others.value_or(0)};
}

struct FamilyTotals {
  Moved bytes;
  Moved weights;
  double launches = 0;
  double written_by_nodes = 0;
  bool is_estimated = false;
  bool is_counted = false;
  bool has_nodes = false;
  bool is_node = false;
  bool has_timed_nodes = false;
  double uncounted_nodes = 0;  // their share of all
};

struct NodeTotals {
  Moved bytes;
  double launches = 0;
  double uncounted = 0;
  bool are_timed = false;
};

// A graph keeps only what its nodes do not have.
std::vector<FamilyTotals> totals_of(const std::vector<Family>& families, const Report& report) {
  std::map<std::pair<std::string, size_t>, NodeTotals> of_nodes;
  for (const KernelReport& entry : report.kernels) {
    if (entry.graph.empty()) continue;
    NodeTotals& nodes = of_nodes[{entry.graph, entry.gpu_model}];
    nodes.bytes += totals_of(entry);
    nodes.launches += static_cast<double>(entry.launches);
    nodes.uncounted += entry.total_read.value ? 0 : static_cast<double>(entry.launches);
    nodes.are_timed |= entry.total_ns > 0;
  }
  std::vector<FamilyTotals> totals(families.size());
  for (size_t i = 0; i < families.size(); ++i) {
    FamilyTotals& family = totals[i];
    for (const size_t index : families[i]) {
      family.bytes += totals_of(entry_at(report, index));
      family.is_estimated |= entry_at(report, index).total_read.basis == Basis::estimated;
      family.is_counted |= entry_at(report, index).total_read.value.has_value();
    }
    const KernelReport& first = entry_at(report, families[i].front());
    family.is_node = !first.graph.empty();
    const auto nodes = of_nodes.find({first.name, first.gpu_model});
    family.has_nodes = first.kind == WorkKind::graph && nodes != of_nodes.end();
    if (!family.has_nodes) continue;
    family.has_timed_nodes = nodes->second.are_timed;
    family.uncounted_nodes = nodes->second.uncounted / nodes->second.launches;
    Moved& left = nodes->second.bytes;
    const Moved taken{std::min(family.bytes.read, left.read), std::min(family.bytes.written, left.written)};
    family.bytes += {-taken.read, -taken.written};
    family.written_by_nodes = taken.written;
    left += {-taken.read, -taken.written};
  }
  return totals;
}

size_t likest_entry(const Site& site, const Family& family, const Report& report) {
  const auto each = [](double bytes, uint64_t launches) {
    return bytes / static_cast<double>(std::max<uint64_t>(launches, 1));
  };
  return *std::ranges::min_element(family, {}, [&](size_t index) {
    const KernelReport& entry = entry_at(report, index);
    return std::abs(each(totals_of(entry).both(), entry.launches) - each(site.bytes.both(), site.launches));
  });
}

// What DRAM wrote during a site's launches beyond their own stores, earlier work had left in L2. It goes to the sites
// that stored more than DRAM wrote meanwhile.
void return_write_backs(std::vector<DraftSite>& drafts) {
  double inherited = 0;
  double all_left = 0;
  std::vector<double> left(drafts.size());
  for (size_t i = 0; i < drafts.size(); ++i) {
    Site& site = drafts[i].site;
    const double stored = drafts[i].stored.value_or(site.bytes.written);
    const double own = std::min(stored, site.bytes.written);
    inherited += std::exchange(site.bytes.written, own) - own;
    all_left += left[i] = std::min(stored - own, drafts[i].l2_bytes * static_cast<double>(site.launches));
  }
  for (size_t i = 0; i < drafts.size() && all_left > 0; ++i) {
    const double returned = left[i] * std::min(1.0, inherited / all_left);
    drafts[i].site.bytes.written += returned;
    // Where some stores never reached DRAM, it is not known whose.
    if (inherited < 0.9 * all_left) drafts[i].site.estimated_bytes += returned;
  }
}

}  // namespace

std::vector<Site> divide_totals(std::vector<DraftSite> drafts, const std::vector<Family>& families,
                                const Report& report) {
  std::vector<FamilyTotals> totals = totals_of(families, report);
  for (const DraftSite& draft : drafts) {
    totals[draft.family].weights += draft.site.bytes;
    totals[draft.family].launches += static_cast<double>(draft.site.launches);
  }
  for (DraftSite& draft : drafts) {
    const FamilyTotals& family = totals[draft.family];
    Site& site = draft.site;
    for (double Moved::*side : {&Moved::read, &Moved::written}) {
      const double share = family.weights.*side > 0 ? site.bytes.*side / family.weights.*side
                                                    : static_cast<double>(site.launches) / family.launches;
      site.bytes.*side = share * family.bytes.*side;
    }
    site.entries = {likest_entry(site, families[draft.family], report)};
    if (family.is_estimated || !draft.is_counted) site.estimated_bytes = site.bytes.both();
    if (family.is_node) draft.stored.reset();
    if (family.has_nodes && draft.stored) {
      const double by_nodes = family.written_by_nodes * static_cast<double>(site.launches) / family.launches;
      draft.stored = std::min(std::max(0.0, *draft.stored - by_nodes), site.bytes.written);
    }
    if (!family.is_counted && !family.has_nodes) site.uncounted_ns = std::max<int64_t>(site.total_ns, 1);
    if (!family.is_counted && family.has_nodes && !family.has_timed_nodes)
      site.uncounted_ns = std::llround(family.uncounted_nodes * static_cast<double>(site.total_ns));
  }
  return_write_backs(drafts);

  std::vector<Site> sites;
  sites.reserve(drafts.size());
  for (DraftSite& draft : drafts) {
    Site& site = sites.emplace_back(std::move(draft.site));
    const Moved& weight = draft.tensor_weight;
    if (!site.has_bytes()) site.tensors.clear();
    for (auto& [tensor, bytes] : site.tensors)
      bytes = {bytes.read / weight.read * site.bytes.read, bytes.written / weight.written * site.bytes.written};
    if (totals[draft.family].has_timed_nodes) site.total_ns = 0;
  }
  return sites;
}

}  // namespace dramlens::report
