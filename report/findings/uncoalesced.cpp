#include <fmt/format.h>

#include <algorithm>

#include "base/units.h"
#include "report/findings/findings.h"

namespace dramlens::report {

std::optional<Finding> rules::uncoalesced(const Subject& subject) {
  const bool is_read = subject.read(Cause::uncoalesced) >= subject.write(Cause::uncoalesced);
  const auto line = is_read ? subject.read(Cause::uncoalesced) : subject.write(Cause::uncoalesced);
  if (!subject.is_worth_telling(line)) return std::nullopt;
  const double unused = *line;
  const double used = *(is_read ? subject.loaded() : subject.stored());
  if (unused < used / 3) return std::nullopt;

  // A cache absorbs the rest of a sector when other threads use it soon.
  double beyond = is_read ? subject.cold_read() : subject.cold_written();
  if (const auto unasked = subject.read(Cause::fetch_granularity); unasked && is_read) beyond -= *unasked;
  const double in_dram = std::clamp(beyond - used, 0.0, unused);
  const bool reaches_dram = subject.is_worth_telling(in_dram);
  // Wide vector loads do this, and lose nothing by it.
  const auto l1 = subject.read(Cause::l1);
  if (is_read && !reaches_dram && l1 && -*l1 > 0.75 * unused) return std::nullopt;
  const std::string cost = reaches_dram ? fmt::format("That costs {} of DRAM traffic a launch.", format_bytes(in_dram))
                                        : "The caches absorb it, so it costs their bandwidth rather than DRAM's.";
  // Tuned kernels often leave the caches a little of this on purpose.
  const bool is_mild = !reaches_dram && unused < 2.5 * used;
  const char* next_step = is_mild ? "This much rarely matters. If the kernel is slow for its bytes, have neighbouring "
                                    "threads touch neighbouring addresses."
                                  : "Have neighbouring threads touch neighbouring addresses: keep each field in an "
                                    "array of its own, or pass a tile through shared memory.";
  return Finding{"uncoalesced",
                 fmt::format("Its threads {} {} but move {}: they use only {} of each 32-byte sector. {}{}",
                             is_read ? "load" : "store", format_bytes(used), format_bytes(used + unused),
                             format_percent(used / (used + unused)), cost,
                             subject.culprit(is_read ? &BufferTraffic::l2_read : &BufferTraffic::l2_write)),
                 next_step, !is_mild, reaches_dram ? subject.over_the_run(in_dram) : 0};
}

}  // namespace dramlens::report
