#include "report/analysis/run_totals.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/units.h"
#include "report/analysis/clients.h"

namespace dramlens::report {
namespace {

// A program's last copy is often of a few bytes, and outside every burst of counting.
constexpr double negligible_share = 0.001;

void add_figure(Figure& total, const Figure& part) {
  if (!part.value) return;
  total = {total.value.value_or(0) + *part.value, std::max({total.basis, part.basis, Basis::derived}), "",
           total.noise + part.noise};
}

// A graph's bytes are in its own entry or in those of its nodes.
std::vector<const KernelReport*> entries_to_add(const Report& report) {
  std::set<std::pair<std::string, size_t>> counted_graphs;
  for (const KernelReport& entry : report.kernels) {
    if (entry.kind == WorkKind::graph && entry.total_read.value) counted_graphs.emplace(entry.name, entry.gpu_model);
  }
  std::vector<const KernelReport*> chosen;
  for (const auto* entries : {&report.kernels, &report.transfers}) {
    for (const KernelReport& entry : *entries) {
      if (!counted_graphs.contains({entry.graph, entry.gpu_model})) chosen.push_back(&entry);
    }
  }
  return chosen;
}

// A sum of reads that lacked some kernel's would pass for the whole, so then only the total stands.
void add_unsplit_totals(Report& report, const std::vector<const KernelReport*>& entries) {
  if (std::ranges::none_of(entries, [](const KernelReport* entry) { return entry->total_unsplit.value.has_value(); }))
    return;
  for (const KernelReport* entry : entries) {
    add_figure(report.total_unsplit, entry->total_dram());
    if (!entry->total_unsplit.value) continue;
    if (!entry->total_read.value) report.total_read = {.missing = only_total_counted};
    if (!entry->total_write.value) report.total_write = {.missing = only_total_counted};
  }
  report.clients.clear();
}

void note_omissions(Report& report, const std::vector<const KernelReport*>& entries) {
  double launches = 0;
  double transfers = 0;
  double transferred_bytes = 0;
  bool are_sizes_known = true;
  bool any_withheld = false;
  std::set<std::string_view> graphs_with_nodes;
  for (const KernelReport& entry : report.kernels) graphs_with_nodes.insert(entry.graph);
  for (const KernelReport* entry : entries) {
    const bool is_left_out = (report.total_read.value && !entry->total_read.value) ||
                             (report.total_write.value && !entry->total_write.value) ||
                             (report.total_unsplit.value && !entry->total_dram().value);
    const bool is_all_in_nodes =
        entry->kind == WorkKind::graph && entry->unseen_kernels.empty() && graphs_with_nodes.contains(entry->name);
    if (!is_left_out || is_all_in_nodes) continue;
    (is_transfer(entry->kind) ? transfers : launches) += static_cast<double>(entry->launches);
    any_withheld |= entry->is_withheld;
    transferred_bytes += static_cast<double>(entry->launches * entry->copy_bytes);
    are_sizes_known &= !is_transfer(entry->kind) || entry->copy_bytes != 0;
  }
  if (launches + transfers == 0) return;
  report.total_read.basis = report.total_write.basis = report.total_unsplit.basis = Basis::estimated;

  const double smaller_total = std::min(report.total_read.value.value_or(0), report.total_write.value.value_or(0));
  std::vector<std::string> parts;
  if (launches != 0) parts.push_back(counted(launches, "launch", "launches"));
  if (!are_sizes_known || transferred_bytes > negligible_share * smaller_total) {
    parts.push_back(counted(transfers, "copy or memset", "copies or memsets"));
  }
  if (parts.empty()) return;
  report.totals_omit =
      fmt::format("{} whose bytes were {}never counted", fmt::join(parts, " and "), any_withheld ? "withheld or " : "");
}

// They stay in the run's total, since most are the program's own earlier stores.
void set_write_backs_apart(Report& report, const std::set<const KernelReport*>& in_totals) {
  for (KernelReport& transfer : report.transfers) {
    Figure& total = transfer.total_write;
    if (!total.value || others_write_backs(transfer) <= 0 || !in_totals.contains(&transfer)) continue;
    const double own = *transfer.clients[0].dram_write * static_cast<double>(transfer.launches);
    // The total need not be the counted launches' mean times all launches.
    const double by_others = *total.value - own;
    if (by_others <= 0) continue;
    total = {own, Basis::estimated, "", std::min(total.noise, own)};
    transfer.total_write_by_others = by_others;
    report.total_write_by_others = report.total_write_by_others.value_or(0) + by_others;
  }
}

}  // namespace

void add_run_totals(Report& report) {
  const std::vector<const KernelReport*> entries = entries_to_add(report);
  report.total_read.missing = report.total_write.missing = std::ranges::any_of(entries, &KernelReport::is_withheld)
                                                               ? "what was counted cannot be true, and is withheld"
                                                               : "no launch was counted";
  for (const KernelReport* entry : entries) {
    add_figure(report.total_read, entry->total_read);
    add_figure(report.total_write, entry->total_write);
    add_to_run_clients(report.clients, *entry);
  }
  add_unsplit_totals(report, entries);
  note_omissions(report, entries);
  set_write_backs_apart(report, {entries.begin(), entries.end()});
  if (report.total_unsplit.value) return;
  if (report.timeline_basis == Basis::measured) add_unattributed_samples(report);
  // The samples see all work, whether or not it has an entry.
  if (report.total_read.basis == Basis::measured && report.total_write.basis == Basis::measured) {
    report.totals_omit.clear();
  }
  std::ranges::sort(report.clients, std::greater(),
                    [](const ClientTraffic& c) { return *c.dram_read + *c.dram_write; });
  for (ClientTraffic& client : report.clients) {
    if (!report.total_read.value) client.dram_read.reset();
    if (!report.total_write.value) client.dram_write.reset();
  }
}

}  // namespace dramlens::report
