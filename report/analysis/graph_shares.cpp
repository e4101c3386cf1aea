#include "report/analysis/graph_shares.h"

#include <map>

#include "report/analysis/entry.h"

namespace dramlens::report {
namespace {

struct GraphTotals {
  std::optional<double> whole;
  double noise = 0;
  double of_nodes = 0;
};

void fit_figure(std::vector<KernelReport>& entries, Figure KernelReport::*total) {
  std::map<std::pair<std::string, size_t>, GraphTotals> graphs;
  for (const KernelReport& entry : entries) {
    const Figure& figure = entry.*total;
    if (!figure.value) continue;
    if (!entry.graph.empty()) graphs[{entry.graph, entry.gpu_model}].of_nodes += *figure.value;
    if (entry.kind != WorkKind::graph) continue;
    GraphTotals& graph = graphs[{entry.name, entry.gpu_model}];
    graph.whole = graph.whole.value_or(0) + *figure.value;
    graph.noise += figure.noise;
  }
  for (KernelReport& node : entries) {
    Figure& figure = node.*total;
    if (node.graph.empty() || !figure.value) continue;
    const auto [whole, noise, of_nodes] = graphs[{node.graph, node.gpu_model}];
    if (!whole || of_nodes <= *whole) continue;
    const double cold = *figure.value;
    const double share = cold * *whole / of_nodes;
    // L2 may have saved this node's bytes alone, or only the others'.
    const double least = std::max(0.0, cold - (of_nodes - *whole));
    const double most = std::min(cold, *whole);
    figure = {share, Basis::estimated, "", noise + std::max(share - least, most - share)};
  }
}

}  // namespace

void fit_nodes_into_graphs(std::vector<KernelReport>& entries) {
  fit_figure(entries, &KernelReport::total_read);
  fit_figure(entries, &KernelReport::total_write);
}

void note_shares_in_graphs(const std::vector<Evidence*>& evidence) {
  std::vector<KernelReport> alone;
  alone.reserve(evidence.size());
  for (const Evidence* each : evidence) alone.push_back(measure_entry(*each));
  std::vector<KernelReport> fitted = alone;
  fit_nodes_into_graphs(fitted);
  for (size_t i = 0; i < evidence.size(); ++i) {
    if (alone[i].total_bytes() > 0) evidence[i]->share_in_graph = fitted[i].total_bytes() / alone[i].total_bytes();
  }
}

}  // namespace dramlens::report
