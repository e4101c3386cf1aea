// Tensors that are born and die inside one chain of launches, its backward pass included, and inputs that it reads
// again.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/units.h"
#include "report/opportunities/chains.h"
#include "report/opportunities/rules.h"

namespace dramlens::report {
namespace {

constexpr const char* own_kernel = "Do their work in one kernel.";

// For each of its launches, the fused kernel that it would be in. The forward one is 0.
using Fusion = std::map<size_t, size_t>;

// A backward chain can work out again what its forward chain kept for it.
std::vector<Fusion> fusions_in(const FlowInput& input) {
  std::vector<Fusion> fusions;
  std::map<size_t, size_t> fusion_of_forward;
  for (const std::vector<size_t>& chain : chains_in(input.flow)) {
    const bool is_backward = input.flow.launches[chain.back()].is_backward;
    std::optional<size_t> forward;
    for (const size_t launch : is_backward ? chain : std::vector<size_t>()) {
      for (const Use& use : input.flow.launches[launch].uses) {
        if (!use.reads || input.flow.values[*use.reads].writers.empty()) continue;
        const size_t writer = input.flow.values[*use.reads].writers.front().launch;
        const bool is_its_own = input.place(writer).function == input.place(launch).function &&
                                input.place(writer).module == input.place(launch).module;
        if (is_its_own && fusion_of_forward.contains(writer)) forward = fusion_of_forward[writer];
      }
    }
    if (!forward) fusions.emplace_back();
    for (const size_t launch : chain) {
      fusions[forward.value_or(fusions.size() - 1)][launch] = forward ? chain.back() : 0;
      if (!is_backward) fusion_of_forward[launch] = fusions.size() - 1;
    }
  }
  return fusions;
}

const char* remedy_for_chain(const FlowInput& input, const Fusion& fusion) {
  const auto has = [&](const char* word) {
    return std::ranges::any_of(fusion,
                               [&](const auto& member) { return is_named(input.flow.launches[member.first], {word}); });
  };
  const Place& place = input.place(fusion.begin()->first);
  if (place.phase == Phase::optimizer) return "Give the optimizer `fused=True` if it has that, or compile its step.";
  if (has("triton_") && has("_fused_"))
    return "`torch.compile` left these apart. It takes a fused operator, or a kernel of your own.";
  if (has("aten::tanh") && has("aten::pow"))
    return "If this is GELU, call `F.gelu(x, approximate=\"tanh\")`. Otherwise use `torch.compile`.";
  if (place.is_in_torch) return "Use a fused operator if there is one, or `torch.compile`.";
  if (has("cupy_")) return "Make them one kernel, with `cupy.fuse` or an `ElementwiseKernel`.";
  return has("xla::") ? "Put them inside one `jax.jit`." : own_kernel;
}

class FusionPlan {
 public:
  FusionPlan(const Dataflow& flow, const Fusion& fusion) : m_flow(flow), m_fusion(fusion) {
    for (const auto& [launch, kernel] : fusion) {
      m_candidate.launches.push_back(launch);
      for (size_t use = 0; use < flow.launches[launch].uses.size(); ++use) add({launch, use}, kernel);
    }
    for (const size_t kernel : m_recomputing) {
      for (const auto& [value, bytes] : m_forward_inputs)
        m_candidate.added_bytes += m_at_hand.contains({kernel, value}) ? 0 : bytes;
    }
  }

  Candidate candidate(const char* remedy) {
    const auto forward = static_cast<double>(std::ranges::count(m_fusion, 0U, &Fusion::value_type::second));
    const std::string kernels = counted(forward, "kernel", "kernels") +
                                (forward == static_cast<double>(m_fusion.size()) ? "" : " and their backward pass");
    m_candidate.text =
        m_temporaries.empty()
            ? kernels + " each read from DRAM what another has just had"
            : fmt::format("{} hand {} to each other through DRAM", kernels,
                          counted(static_cast<double>(m_temporaries.size()), "temporary", "temporaries"));
    m_candidate.next_step = remedy;
    return std::move(m_candidate);
  }

 private:
  struct Piece {
    double start;
    double bytes;

    double end() const { return start + bytes; }
  };

  // False if that kernel has most of the piece already.
  bool take_in_hand(size_t kernel, size_t value, Piece piece) {
    std::vector<Piece>& pieces = m_at_hand[{kernel, value}];
    const auto covers = [&piece](const Piece& had) {
      return std::min(had.end(), piece.end()) - std::max(had.start, piece.start) >= piece.bytes / 2;
    };
    if (std::ranges::any_of(pieces, covers)) return false;
    pieces.push_back(piece);
    return true;
  }

  bool is_temporary(size_t index) const {
    const Value& value = m_flow.values[index];
    const auto is_inside = [this](UseRef at) { return m_fusion.contains(at.launch); };
    return !value.is_needed_later && !value.writers.empty() && !value.readers.empty() &&
           std::ranges::all_of(value.writers, is_inside) && std::ranges::all_of(value.readers, is_inside);
  }

  // The launches of a site all have its mean bytes, though the first to read a tensor may have moved most of them.
  double share_beyond_first_read(UseRef at) {
    const Use& use = m_flow[at];
    const auto rest = m_first_reads_rest.find({m_flow.launches[at.launch].site, use.reads.value_or(0)});
    if (rest == m_first_reads_rest.end() || use.dram.read <= 0) return 1;
    const double by_first = std::clamp(rest->second, 0.0, use.dram.read);
    rest->second -= by_first;
    return 1 - by_first / use.dram.read;
  }

  void add(UseRef at, size_t kernel) {
    const Use& use = m_flow[at];
    Moved share;
    if (use.reads && is_temporary(*use.reads)) {
      share.read = 1;
      if (m_fusion.at(m_flow.values[*use.reads].writers.front().launch) != kernel) m_recomputing.insert(kernel);
    } else if (use.reads && take_in_hand(kernel, *use.reads, {use.position, use.touched.read})) {
      m_first_reads_rest[{m_flow.launches[at.launch].site, *use.reads}] = use.touched.read - use.dram.read;
      if (kernel == 0) m_forward_inputs[*use.reads] += use.touched.read;
    } else if (use.reads) {
      share.read = share_beyond_first_read(at);
    }
    if (use.writes) take_in_hand(kernel, *use.writes, {use.position, use.touched.written});
    if (use.writes && is_temporary(*use.writes)) {
      share.written = 1;
      m_temporaries.insert(*use.writes);
    }
    if (share.both() > 0) m_candidate.claims.push_back({at, share});
  }

  const Dataflow& m_flow;
  const Fusion& m_fusion;
  Candidate m_candidate{"fuse"};
  // By fused kernel and value: what it has read or made.
  std::map<std::pair<size_t, size_t>, std::vector<Piece>> m_at_hand;
  std::map<std::pair<size_t, size_t>, double> m_first_reads_rest;  // by site and value
  std::map<size_t, double> m_forward_inputs;
  std::set<size_t> m_temporaries;
  std::set<size_t> m_recomputing;
};

// The function that makes all of its launches, if they are kernels of the user's own.
std::optional<Frame> author_of(const FlowInput& input, const Candidate& chain) {
  std::set<Frame> functions;
  for (const size_t launch : chain.launches) {
    const std::optional<uint32_t>& line = input.place(launch).function;
    if (!line || input.program.frames[*line].line == 0) return std::nullopt;
    functions.insert({.name = input.program.frames[*line].name, .file = input.program.frames[*line].file});
  }
  return functions.size() == 1 && chain.next_step == own_kernel ? std::optional(*functions.begin()) : std::nullopt;
}

std::string lines_of(const FlowInput& input, const Candidate& chain) {
  std::set<int> lines;
  for (const size_t launch : chain.launches)
    lines.insert(input.program.frames[input.place(launch).function.value_or(0)].line);
  return fmt::to_string(fmt::join(lines, " + "));
}

// A loop is rewritten as a whole: a solver's sums cut it into several chains.
Candidate as_one_change(const FlowInput& input, const std::vector<Candidate>& chains) {
  std::vector<std::string> groups;
  Candidate all{"fuse"};
  for (const Candidate& chain : chains) {
    const std::string lines = lines_of(input, chain);
    if (std::ranges::count(groups, lines) == 0) groups.push_back(lines);
    all.launches.insert(all.launches.end(), chain.launches.begin(), chain.launches.end());
    all.claims.insert(all.claims.end(), chain.claims.begin(), chain.claims.end());
  }
  std::ranges::sort(all.launches);
  all.text = fmt::format("{} kernels in {} chains read from DRAM what another of their chain has just had",
                         all.launches.size(), chains.size());
  all.next_step = fmt::format("Do each chain's work in one kernel: lines {}.", fmt::join(groups, "; "));
  return all;
}

}  // namespace

std::vector<Candidate> opportunity_rules::fuse(const FlowInput& input) {
  std::vector<Candidate> found;
  std::map<Frame, std::vector<Candidate>> by_author;
  for (const Fusion& fusion : fusions_in(input)) {
    Candidate chain = FusionPlan(input.flow, fusion).candidate(remedy_for_chain(input, fusion));
    const std::optional<Frame> author = author_of(input, chain);
    (author ? by_author[*author] : found).push_back(std::move(chain));
  }
  for (const auto& [author, chains] : by_author)
    found.push_back(chains.size() == 1 ? chains.front() : as_one_change(input, chains));
  return found;
}

}  // namespace dramlens::report
