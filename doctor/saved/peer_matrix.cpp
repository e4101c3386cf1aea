#include "doctor/saved/peer_matrix.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "doctor/saved/figure.h"
#include "report/import/input_text.h"
#include "report/import/numbers.h"

namespace dramlens::doctor {
namespace {

enum class Quantity { access, latency, bandwidth, two_way_bandwidth };

struct Title {
  Quantity quantity;
  bool peer_access;

  auto operator<=>(const Title&) const = default;
};

struct Matrix {
  size_t line = 0;
  std::vector<int> gpus;
  std::vector<std::vector<double>> rows;

  [[nodiscard]] bool is_complete() const { return !gpus.empty() && rows.size() == gpus.size(); }
};

using Matrices = std::map<Title, Matrix>;

// The test's optional matrices of peer reads are left out: they would compete with those of writes.
std::optional<Title> parse_title(std::string_view line) {
  const std::string lower = lower_case(line);
  const auto says = [&](std::string_view words) { return lower.find(words) != std::string::npos; };
  if (!says("matrix") || says("p2p reads")) return std::nullopt;
  if (says("p2p connectivity")) return Title{Quantity::access, true};
  const bool enabled = says("p2p=enabled");
  if (!enabled && !says("p2p=disabled")) return std::nullopt;
  if (says("latency")) return Title{Quantity::latency, enabled};
  if (!says("bandwidth")) return std::nullopt;
  return Title{says("bidirectional") ? Quantity::two_way_bandwidth : Quantity::bandwidth, enabled};
}

// "GPU 0 1 2" or "D\D 0 1 2"; empty for any other line.
std::vector<int> parse_heading(const std::vector<std::string_view>& words) {
  std::vector<int> gpus;
  if (words.empty() || (lower_case(words[0]) != "gpu" && !words[0].starts_with('D'))) return gpus;
  for (size_t i = 1; i < words.size(); ++i) {
    const std::optional<uint32_t> gpu = report::parse_whole(words[i]);
    if (!gpu) return {};
    gpus.push_back(static_cast<int>(*gpu));
  }
  return gpus;
}

void add_row(Matrix& matrix, const std::vector<std::string_view>& words, size_t line) {
  const int gpu = matrix.gpus[matrix.rows.size()];
  if (report::parse_whole(words[0]) != static_cast<uint32_t>(gpu) || words.size() != matrix.gpus.size() + 1) {
    throw report::InputError(line, fmt::format("expected the row of GPU {}, with {} figures", gpu, matrix.gpus.size()));
  }
  std::vector<double>& row = matrix.rows.emplace_back();
  for (size_t i = 1; i < words.size(); ++i) row.push_back(parse_figure(words[i], line));
}

Matrices read_matrices(std::string_view text) {
  Matrices matrices;
  Matrix* open = nullptr;
  for (size_t line_number = 1; !text.empty(); ++line_number) {
    const std::string_view line = report::without_quoting(report::take_line(text));
    const std::vector<std::string_view> words = words_of(line);
    if (const std::optional<Title> title = parse_title(line)) {
      const auto [entry, added] = matrices.try_emplace(*title, Matrix{line_number});
      if (!added) {
        throw report::InputError(line_number,
                                 fmt::format("this matrix is also on line {}, so the file holds two runs. Put "
                                             "each in a file of its own",
                                             entry->second.line));
      }
      open = &entry->second;
    } else if (open && open->gpus.empty()) {
      open->gpus = parse_heading(words);
    } else if (open && !open->is_complete() && !words.empty() && report::parse_whole(words[0])) {
      add_row(*open, words, line_number);
    }
  }
  for (const auto& [title, matrix] : matrices) {
    if (!matrix.is_complete())
      throw report::InputError(matrix.line, "this matrix lacks its heading or some of its rows");
  }
  return matrices;
}

void store(collectors::PeerLink& link, Title title, double value) {
  collectors::CopySpeed& speed = title.peer_access ? link.on : link.off;
  if (title.quantity == Quantity::access) {
    link.can_access = value != 0;
  } else if (title.quantity == Quantity::latency) {
    speed.latency_ns = value * 1e3;
  } else {
    speed.bytes_per_second = value * (title.quantity == Quantity::bandwidth ? 1e9 : 0.5e9);
  }
}

}  // namespace

std::vector<collectors::PeerLink> read_peer_matrix(std::string_view text) {
  Matrices matrices = read_matrices(text);
  if (matrices.contains({Quantity::bandwidth, true})) {
    std::erase_if(matrices, [](const auto& entry) { return entry.first.quantity == Quantity::two_way_bandwidth; });
  }
  if (std::ranges::none_of(matrices, [](const auto& entry) {
        return entry.first.peer_access && entry.first.quantity != Quantity::access;
      })) {
    return {};
  }

  std::map<std::pair<int, int>, collectors::PeerLink> by_pair;
  for (const auto& [title, matrix] : matrices) {
    for (size_t row = 0; row < matrix.gpus.size(); ++row) {
      for (size_t column = 0; column < matrix.gpus.size(); ++column) {
        const int from = matrix.gpus[row];
        const int to = matrix.gpus[column];
        if (from == to) continue;
        store(by_pair.try_emplace({from, to}, collectors::PeerLink{from, to}).first->second, title,
              matrix.rows[row][column]);
      }
    }
  }
  if (by_pair.empty()) throw report::InputError("the test saw only one GPU, so there is no pair to judge");
  std::vector<collectors::PeerLink> links;
  links.reserve(by_pair.size());
  for (auto& [pair, link] : by_pair) links.push_back(std::move(link));
  return links;
}

}  // namespace dramlens::doctor
