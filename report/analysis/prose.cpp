#include "report/analysis/prose.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <span>

#include "base/units.h"
#include "report/analysis/clients.h"

namespace dramlens::report {
namespace {

std::string_view clause_for(const LedgerLine& line, bool is_read) {
  if (line.cause == Cause::between_l1_and_l2 && line.bytes > 0) return "other requests to L2 add {}";
  const CauseWords& words = words_for(line.cause);
  return is_read || words.clause_for_writes.empty() ? words.clause : words.clause_for_writes;
}

// "A, b, and c."
std::string sentence_of(std::vector<std::string> clauses) {
  if (clauses.size() > 1) clauses.back().insert(0, "and ");
  std::string sentence = fmt::format("{}.", fmt::join(clauses, ", "));
  sentence[0] = static_cast<char>(std::toupper(sentence[0]));
  return sentence;
}

std::vector<std::string> steps_of(const std::vector<LedgerLine>& lines, const Figure& result, bool is_read) {
  const double start = lines.front().bytes;
  const double least = std::max(2 * result.noise, 0.02 * std::max(*result.value, is_read ? 0 : start));
  std::vector<std::string> steps;
  for (const LedgerLine& line : std::span(lines).subspan(1)) {
    const double size = std::abs(line.bytes);
    if (size > (line.cause == Cause::remainder ? 2 * least + 1024 : least)) {
      steps.push_back(fmt::format(fmt::runtime(clause_for(line, is_read)), format_bytes(size)));
    } else if (line.cause == Cause::remainder && start > 0 && size > 0.05 * std::max(start, *result.value)) {
      // In a small kernel, the figures would otherwise visibly not add up.
      steps.push_back(fmt::format("a difference of {} is within the noise", format_bytes(size)));
    }
  }
  return steps;
}

std::string tell_start(const LedgerLine& start, bool is_read) {
  const std::string bytes = format_bytes(start.bytes);
  if (start.cause == Cause::expected)
    return fmt::format("You expect a launch to {} {}.", is_read ? "read" : "write", bytes);
  if (start.bytes == 0)
    return is_read ? "Its threads load nothing from global memory." : "Its threads store nothing to global memory.";
  return fmt::format("Its threads {} {} in a launch{}.", is_read ? "load" : "store", bytes,
                     start.basis == Basis::estimated ? ", counted in whole sectors" : "");
}

std::string tell_ledger(const std::vector<LedgerLine>& lines, const Figure& result, bool is_read) {
  if (lines.empty()) return "";
  const std::vector<std::string> steps = steps_of(lines, result, is_read);
  std::string text = tell_start(lines.front(), is_read);
  if (lines.front().bytes == 0 && steps.empty()) return text;
  text += steps.empty() ? " Starting" : fmt::format(" {} So, starting", sentence_of(steps));
  return fmt::format("{} from an empty L2, DRAM {} {}{}.", text, is_read ? "reads" : "writes",
                     format_bytes(*result.value), is_read ? "" : " while it runs");
}

std::string tell_live(const KernelReport& entry) {
  const Traffic& live = entry.live;
  const bool adds_nothing = !live.caveat.empty() && entry.cold.dram_read.value;
  if (!live.dram_read.value || !live.dram_write.value || adds_nothing) return "";
  return fmt::format("As the program ran it, a launch read {} from DRAM and wrote {}{}.{}{}",
                     format_bytes(*live.dram_read.value), format_bytes(*live.dram_write.value),
                     entry.counted_launches > 1
                         ? fmt::format(", on average over {} launches", format_count(entry.counted_launches))
                         : "",
                     live.caveat.empty() ? "" : " ", live.caveat);
}

std::string tell_unsplit(const KernelReport& entry) {
  const bool is_cold = entry.cold.dram_unsplit.value.has_value();
  const std::optional<double>& bytes = (is_cold ? entry.cold : entry.live).dram_unsplit.value;
  if (!bytes) return "";
  return fmt::format("{}, a launch moved {} to and from DRAM. That counter does not tell reads from writes.",
                     is_cold ? "Starting from an empty L2" : "As the program ran it", format_bytes(*bytes));
}

std::string tell_speed(const KernelReport& entry) {
  if (!entry.bottleneck.text.empty()) return entry.bottleneck.text;
  const std::optional<double>& of_peak = entry.throughput.peak_fraction.value;
  if (!of_peak || *of_peak < 0.01) return "";
  return fmt::format("It uses {} of the peak DRAM bandwidth{}.", format_percent(*of_peak),
                     *of_peak > 0.7 ? ", so only moving fewer bytes will make it much faster" : "");
}

}  // namespace

std::vector<std::string> explain_in_words(const KernelReport& entry, const Evidence& evidence) {
  std::vector<std::string> paragraphs{
      tell_ledger(entry.ledger.read, entry.cold.dram_read, true),
      tell_ledger(entry.ledger.write, entry.cold.dram_write, false),
      tell_live(entry),
  };
  if (paragraphs.back().empty()) paragraphs.back() = tell_unsplit(entry);
  if (const double by_others = others_write_backs(entry);
      by_others > 1024 && entry.live.dram_write.value < 50 * by_others) {
    paragraphs.push_back(fmt::format(
        "At least {} of those writes are not its own: others had left them in L2. Its total leaves them out.",
        format_bytes(by_others)));
  }
  if (!entry.unseen_kernels.empty()) {
    paragraphs.push_back(fmt::format("Its bytes and time include those of `{}`, which CUPTI cannot show on their own.",
                                     fmt::join(entry.unseen_kernels, "`, `")));
  }
  if (entry.is_withheld) paragraphs.push_back(fmt::format("Its live bytes are {}.", entry.live.dram_read.missing));
  if (evidence.is_split_by_estimate) {
    paragraphs.emplace_back(
        "Launches with these arguments differ in traffic. They are divided among their entries in the proportions that "
        "were counted.");
  }
  std::erase(paragraphs, "");
  if (paragraphs.empty() && !entry.cold.dram_read.value && !entry.live.dram_write.value) {
    paragraphs.push_back(fmt::format("Its DRAM bytes are not known: {}.", entry.live.dram_read.missing));
  }
  if (std::string speed = tell_speed(entry); !speed.empty()) paragraphs.push_back(std::move(speed));
  return paragraphs;
}

}  // namespace dramlens::report
