#include "report/compare/totals.h"

#include <array>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

namespace dramlens::report {
namespace {

struct ShapeTotal {
  double launches = 0;
  double bytes = 0;
  double noise = 0;
};

// What the runs' difference in launches comes to, at each shape's bytes a launch.
Figure change_by_launches(const Report& old_report, const Report& new_report, Figure KernelReport::*total) {
  std::map<std::tuple<WorkKind, std::string, Dim3, Dim3>, std::array<ShapeTotal, 2>> shapes;
  for (size_t side = 0; side < 2; ++side) {
    const Report& report = side == 0 ? old_report : new_report;
    for (const auto* entries : {&report.kernels, &report.transfers}) {
      for (const KernelReport* entry : summable_entries(*entries, report)) {
        const Figure& figure = entry->*total;
        if (!figure.value) continue;
        ShapeTotal& shape = shapes[{entry->kind, entry->name, entry->grid, entry->block}].at(side);
        shape = {shape.launches + static_cast<double>(entry->launches), shape.bytes + *figure.value,
                 shape.noise + figure.noise};
      }
    }
  }
  Figure change{0.0};
  for (const auto& [key, sides] : shapes) {
    const double added = sides[1].launches - sides[0].launches;
    if (added == 0) continue;
    const ShapeTotal& busier = sides.at(added > 0 ? 1 : 0);
    *change.value += added * busier.bytes / busier.launches;
    change.noise += std::abs(added) * busier.noise / busier.launches;
  }
  return change;
}

}  // namespace

std::vector<const KernelReport*> summable_entries(const std::vector<KernelReport>& entries, const Report& report) {
  std::set<std::string_view> whole_graphs;
  for (const KernelReport& entry : report.kernels) {
    if (entry.kind == WorkKind::graph) whole_graphs.emplace(entry.name);
  }
  std::vector<const KernelReport*> summable;
  for (const KernelReport& entry : entries) {
    if (!whole_graphs.contains(entry.graph)) summable.push_back(&entry);
  }
  return summable;
}

void narrow_noise(Change& change, const Report& old_report, const Report& new_report, Figure KernelReport::*total) {
  if (!change.comparable()) return;
  const Figure by_launches = change_by_launches(old_report, new_report, total);
  const double unexplained = std::max(by_launches.noise, std::abs(change.delta() - *by_launches.value));
  if (2 * unexplained < std::abs(*by_launches.value)) change.noise = std::min(change.noise, unexplained);
}

}  // namespace dramlens::report
