#include <fmt/format.h>

#include <algorithm>

#include "base/units.h"
#include "report/findings/findings.h"

namespace dramlens::report {

std::optional<Finding> rules::uncoalesced(const Subject& subject) {
  const bool is_read = subject.read("uncoalesced") >= subject.write("uncoalesced");
  const double unused = is_read ? subject.read("uncoalesced") : subject.write("uncoalesced");
  const double used = is_read ? subject.loaded() : subject.stored();
  if (unused < used / 3 || !subject.is_worth_telling(unused)) return std::nullopt;

  // A cache absorbs the rest of a sector when other threads use it soon.
  const double beyond = is_read ? subject.cold_read() - subject.read("fetch-granularity") : subject.cold_written();
  const double in_dram = std::clamp(beyond - used, 0.0, unused);
  const bool reaches_dram = subject.is_worth_telling(in_dram);
  // Wide vector loads do this, and lose nothing by it.
  if (is_read && !reaches_dram && -subject.read("l1") > 0.75 * unused) return std::nullopt;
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
