#include <fmt/format.h>

#include <cmath>

#include "base/units.h"
#include "report/findings/findings.h"

namespace dramlens::report {

std::optional<Finding> rules::misaligned(const Subject& subject) {
  // A warp's 128 neighbouring bytes lie in five sectors unless they start at the first byte of one.
  const auto has_fifth_sector = [&subject](std::optional<double> used, std::optional<double> unused) {
    return used && subject.is_worth_telling(unused) && std::abs(*unused / *used - 0.25) < 0.005;
  };
  const bool in_loads = has_fifth_sector(subject.loaded(), subject.read(Cause::uncoalesced));
  const bool in_stores = has_fifth_sector(subject.stored(), subject.write(Cause::uncoalesced));
  if (!in_loads && !in_stores) return std::nullopt;
  const double used = (in_loads ? *subject.loaded() : 0) + (in_stores ? *subject.stored() : 0);
  const double in_dram = (in_loads ? subject.cold_read() : 0) + (in_stores ? subject.cold_written() : 0);
  // Then the extra sectors are not shared with the next warp, and the cause is another.
  if (subject.is_worth_telling((in_dram - used) * 2)) return std::nullopt;
  const char* accesses = !in_stores ? "loads" : in_loads ? "loads and stores" : "stores";
  return Finding{"misaligned",
                 fmt::format("Its {} touch five sectors for every four that they use, as they do when the data does "
                             "not start on a 32-byte boundary. The caches absorb the extra {} a launch, so it costs "
                             "their bandwidth rather than DRAM's.",
                             accesses, format_bytes(used / 4)),
                 "If the kernel is slow for its bytes, pad the header or offset before the elements to a multiple of "
                 "128 bytes.",
                 false, 0};
}

}  // namespace dramlens::report
