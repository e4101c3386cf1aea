#include "report/program/operand_shares.h"

#include <cmath>
#include <numeric>
#include <utility>

#include "report/analysis/ledger.h"

namespace dramlens::report {
namespace {

// A launch also reads its code, which matters beside small inputs. One of PyTorch's elementwise kernels reads 43 KB.
constexpr double most_code = 65536;

class Division {
 public:
  explicit Division(std::span<const Operand> operands)
      : m_operands(operands), m_bytes(operands.size()), m_requested(operands.size()) {}

  const std::vector<Moved>& bytes() const { return m_bytes; }

  void take_measured(const ArgumentTraffic& studied) {
    for (size_t i = 0; i < m_operands.size(); ++i) {
      const ArgumentTraffic::Argument seen = studied.at(m_operands[i].argument_offset);
      m_bytes[i] = seen.moved;
      m_requested[i] = seen.requested;
      // The studied launch may have worked in place where this one does not.
      if (m_operands[i].is_first_use) m_bytes[i].read = 0;
    }
    follow_swapped_inputs(studied);
  }

  // None, if it reads more than they and its code explain.
  double of_inputs(double cold_read) const {
    const double size = extent_of(silent_inputs());
    return cold_read < 1.25 * size + most_code ? std::min(cold_read, size) : 0;
  }

  double without_code(double read) const {
    const double size = extent_of(silent_inputs());
    return read < size + most_code ? std::min(read, size) : read;
  }

  // Reads that no window saw go to the inputs that showed none, but only where their sizes bear that out.
  void place_unseen_reads(double whole, bool may_read_again) {
    const double rest = whole - sum(&Moved::read);
    const std::vector<size_t> inputs = silent_inputs();
    const double size = extent_of(inputs);
    // As a table and the indexes into it.
    const bool has_one_source =
        std::ranges::any_of(inputs, [&](size_t i) { return size - m_operands[i].extent < negligible_part * rest; });
    const bool fits = (has_one_source || rest >= 0.8 * size) && (may_read_again || rest <= 1.25 * size);
    if (rest > negligible_part * whole && fits) spread(rest, inputs, &Moved::read);
  }

  // Atomics and TMA's stores go to the new tensors, or else to the only one that could have had them.
  void place_unseen_writes(double whole) {
    const double rest = whole - sum(&Moved::written);
    std::vector<size_t> outputs = silent_operands([](const Operand& each) { return each.is_first_use; });
    if (outputs.empty()) {
      outputs = m_operands.size() == 1 ? std::vector<size_t>{0} : silent_operands([](const Operand&) { return true; });
      if (outputs.size() != 1) return;
    }
    if (rest > negligible_part * whole) spread(rest, outputs, &Moved::written);
  }

  // What L2 saved the program is taken from the inputs that were used last.
  double credit_cache(double saved, double l2_bytes) {
    constexpr uint64_t recent = 8;
    std::vector<size_t> order(m_operands.size());
    std::iota(order.begin(), order.end(), 0);
    const auto age = [&](size_t i) { return m_operands[i].launches_since_use.value_or(UINT64_MAX); };
    std::ranges::stable_sort(order, {}, age);
    double credited = 0;
    for (auto first = order.begin(); first != order.end() && age(*first) <= recent;) {
      const auto last = std::ranges::upper_bound(order, age(*first), {}, age);
      const double read =
          std::accumulate(first, last, 0.0, [&](double sum, size_t i) { return sum + m_bytes[i].read; });
      const double part = std::clamp(std::min(saved, l2_bytes) - credited, 0.0, read);
      for (; first != last; ++first) m_bytes[*first].read *= read > 0 ? 1 - part / read : 0;
      credited += part;
    }
    m_is_estimated |= m_operands.size() > 1 && saved > 0.1 * (credited + sum(&Moved::read));
    return credited;
  }

  OperandShares as_shares_of(Moved whole) {
    // The parts come from other runs than the whole does.
    const auto scale = [this](double all, double Moved::*side) {
      const double placed = sum(side);
      const double divisor = placed > (1 - negligible_part) * all ? placed : all;
      for (Moved& bytes : m_bytes) bytes.*side = divisor > 0 ? bytes.*side / divisor : 0;
    };
    scale(whole.read, &Moved::read);
    scale(whole.written, &Moved::written);
    return {.shares = std::move(m_bytes), .is_estimated = m_is_estimated, .requested = std::move(m_requested)};
  }

 private:
  // One kernel adds a narrow tensor to a wide one, and a wide one to a narrow one.
  void follow_swapped_inputs(const ArgumentTraffic& studied) {
    const auto is_near = [](double one, double other) { return std::abs(one - other) < 0.1 * other; };
    std::vector<size_t> whole;
    double read = 0;
    bool exceeds_its_tensor = false;
    for (size_t i = 0; i < m_operands.size(); ++i) {
      if (!is_near(m_bytes[i].read, studied.at(m_operands[i].argument_offset).extent)) continue;
      whole.push_back(i);
      read += m_bytes[i].read;
      exceeds_its_tensor |= m_bytes[i].read > 1.25 * m_operands[i].extent;
    }
    const double size = extent_of(whole);
    if (!exceeds_its_tensor || !is_near(size, read)) return;
    for (const size_t i : whole) {
      const double own = read * m_operands[i].extent / size;
      m_requested[i] *= own / std::exchange(m_bytes[i].read, own);
    }
    m_is_estimated = true;
  }

  double sum(double Moved::*side) const {
    return std::accumulate(m_bytes.begin(), m_bytes.end(), 0.0,
                           [side](double all, const Moved& each) { return all + each.*side; });
  }

  std::vector<size_t> silent_operands(auto&& is_wanted) const {
    std::vector<size_t> found;
    for (size_t i = 0; i < m_operands.size(); ++i) {
      const Operand& operand = m_operands[i];
      if (!operand.is_repeat && is_wanted(operand) && m_bytes[i].both() < 0.01 * operand.extent) found.push_back(i);
    }
    return found;
  }

  std::vector<size_t> silent_inputs() const {
    return silent_operands([](const Operand& each) { return !each.is_first_use; });
  }

  double extent_of(const std::vector<size_t>& chosen) const {
    return std::accumulate(chosen.begin(), chosen.end(), 0.0,
                           [this](double all, size_t i) { return all + m_operands[i].extent; });
  }

  void spread(double bytes, const std::vector<size_t>& chosen, double Moved::*side) {
    const double size = extent_of(chosen);
    for (const size_t i : chosen) m_bytes[i].*side += bytes * m_operands[i].extent / size;
    m_is_estimated |= !chosen.empty();
  }

  std::span<const Operand> m_operands;
  std::vector<Moved> m_bytes;
  std::vector<double> m_requested;
  bool m_is_estimated = false;
};

}  // namespace

std::optional<ArgumentTraffic> argument_traffic(const Study& study) {
  using namespace counter;
  const auto is_measured = [](const BufferEvidence& buffer) {
    return buffer.first_tile.bytes == 0 || (buffer.dram_read && buffer.l2_write);
  };
  const std::optional<double> cold_read = study.cold.dram_read.value;
  if (!cold_read || study.buffers.empty() || !std::ranges::all_of(study.buffers, is_measured)) return std::nullopt;
  ArgumentTraffic traffic{.cold_read = *cold_read,
                          .read_by_sms = sm_read_misses(study).value.value_or(*cold_read),
                          .stored = study.counts.at_least({l2_writes, l2_reductions, l2_atomics}).value_or(0),
                          .uses_tma = study.uses_tensor_maps || study.counts.at_least({tma_loads, tma_stores}) > 0,
                          .uses_atomics = study.counts.at_least({l2_reductions, l2_atomics}) > 0,
                          .loaded = study.counts.at_least({loaded, loaded_async}),
                          .changed = study.changed_bytes};
  for (const BufferEvidence& buffer : study.buffers) {
    const Moved moved{std::max(buffer.dram_read.value_or(0), buffer.read_by_prewarming.value_or(0)),
                      std::max(buffer.l2_write.value_or(0), buffer.changed_bytes.value_or(0))};
    traffic.by_offset[buffer.first_tile.argument_offset] = {moved, buffer.extent, buffer.l2_read.value_or(0)};
  }
  return traffic;
}

OperandShares share_among(std::span<const Operand> operands, WorkKind kind,
                          const std::optional<ArgumentTraffic>& studied, LaunchReads reads, double l2_bytes) {
  const double read = reads.in_program;
  if (is_transfer(kind)) {
    OperandShares ends;
    for (const Operand& end : operands) ends.shares.push_back(end.argument_offset == 0 ? Moved{0, 1} : Moved{1, 0});
    return ends;
  }
  Division division(operands);
  if (!studied) {
    const double cold = std::max(read, division.of_inputs(reads.cold));
    division.place_unseen_reads(division.without_code(cold), operands.size() == 1);
    division.place_unseen_writes(1);
    const double credited = division.credit_cache(cold - read, l2_bytes);
    return division.as_shares_of({cold - credited, 1});
  }
  // The studied launch may have had one tensor in two places where this one has two.
  const double beyond = read > 1.1 * studied->cold_read ? read - studied->cold_read : 0;
  division.take_measured(*studied);
  division.place_unseen_reads(studied->read_by_sms + beyond, studied->uses_tma);
  division.place_unseen_writes(studied->stored);
  std::vector<Moved> touched = division.bytes();
  const double credited = division.credit_cache(studied->cold_read - read, l2_bytes);
  OperandShares shares = division.as_shares_of({studied->cold_read + beyond - credited, studied->stored});
  shares.touched = std::move(touched);
  return shares;
}

}  // namespace dramlens::report
