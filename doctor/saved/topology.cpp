#include "doctor/saved/topology.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "doctor/routes.h"
#include "report/import/input_text.h"

namespace dramlens::doctor {
namespace {

std::optional<int> gpu_named(std::string_view word) {
  return word.starts_with("GPU") ? parse_number<int>(word.substr(3)) : std::nullopt;
}

// The GPUs' columns come first. Empty for any other line.
std::vector<int> gpus_in_header(std::vector<std::string_view> words) {
  // Pasting often leaves a part of the code that underlines the header.
  if (const size_t code = words[0].find("[4m"); code != std::string_view::npos) words[0].remove_prefix(code + 3);
  std::vector<int> gpus;
  for (const std::string_view word : words) {
    const std::optional<int> gpu = gpu_named(word);
    if (!gpu) break;
    gpus.push_back(*gpu);
  }
  const bool has_affinity = std::ranges::count(words, "Affinity") > 0;
  return has_affinity || (gpus.size() > 1 && std::ranges::count(words, "X") == 0) ? gpus : std::vector<int>();
}

GpuRoutes read_routes(const std::vector<std::string_view>& words, const std::vector<int>& gpus, int gpu, size_t line) {
  if (gpu_named(words[0]) != gpu || words.size() <= gpus.size()) {
    throw report::InputError(line, fmt::format("expected the row of GPU{}, with {} routes", gpu, gpus.size()));
  }
  GpuRoutes row{gpu};
  for (size_t column = 0; column < gpus.size(); ++column) {
    const std::string_view route = words[column + 1];
    if (gpus[column] == gpu ? route != "X" : describe_route(route).empty()) {
      throw report::InputError(line, fmt::format("{} is not what `nvidia-smi topo -m` prints from GPU{} to GPU{}",
                                                 report::excerpt(route), gpu, gpus[column]));
    }
    if (gpus[column] != gpu) row.routes.emplace(gpus[column], route);
  }
  return row;
}

// Such as `nvidia-smi topo -p2p r` prints, whose table does not say which ability was asked about.
bool is_row_of_abilities(const std::vector<std::string_view>& words) {
  return std::ranges::any_of(words, [](std::string_view word) { return word == "OK" || word.ends_with("NS"); });
}

}  // namespace

std::vector<GpuRoutes> read_topology(std::string_view text) {
  std::vector<GpuRoutes> table;
  std::vector<GpuRoutes> rows;
  std::vector<int> gpus;
  size_t header_line = 0;
  for (size_t line = 1; !text.empty(); ++line) {
    std::vector<std::string_view> words = words_of(report::without_quoting(report::take_line(text)));
    std::erase(words, "|");
    if (words.empty()) continue;
    if (std::vector<int> named = rows.empty() ? gpus_in_header(words) : std::vector<int>(); !named.empty()) {
      gpus = std::move(named);
      header_line = line;
    } else if (gpus.empty() || words[0].starts_with("--")) {
      continue;
    } else if (rows.empty() && (!gpu_named(words[0]) || is_row_of_abilities(words))) {
      gpus.clear();
    } else if (gpu_named(words[0])) {
      rows.push_back(read_routes(words, gpus, gpus[rows.size()], line));
      if (rows.size() < gpus.size()) continue;
      if (!table.empty() && table != rows) {
        throw report::InputError(header_line, "this is a second machine's topology. Put each in a file of its own");
      }
      table = std::exchange(rows, {});
      gpus.clear();
    }
  }
  if (!gpus.empty()) throw report::InputError(header_line, "this topology lacks some of its rows");
  return table;
}

}  // namespace dramlens::doctor
