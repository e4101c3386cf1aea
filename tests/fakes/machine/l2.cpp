#include "tests/fakes/machine/l2.h"

#include <algorithm>

#include "tests/fakes/machine/tallies.h"

namespace fake {
namespace {

constexpr uint64_t ways = 4;
constexpr int64_t persisting_ways = ways / 2;

// A line is its sector's number, with these flags above it.
constexpr uint64_t dirty = uint64_t{1} << 63U;
constexpr uint64_t persisting = uint64_t{1} << 62U;

bool is_persisting(uint64_t line) {
  return (line & persisting) != 0;
}

}  // namespace

L2::L2(uint64_t bytes) : m_sets(bytes / sector_bytes / ways), m_lines(m_sets * ways) {}

// Every sector of every replay passes here, always under the machine's lock. Checking it would slow the suite tenfold.
__attribute__((no_sanitize("address", "thread", "undefined"))) L2::Outcome L2::access(uint64_t first_sector,
                                                                                      uint64_t sectors, bool is_store,
                                                                                      bool persists) {
  Outcome outcome;
  uint64_t* const lines = m_lines.data();
  uint64_t index = first_sector % m_sets;
  for (uint64_t sector = first_sector; sector < first_sector + sectors; ++sector) {
    uint64_t* const set = lines + index * ways;
    if (++index == m_sets) index = 0;
    uint64_t way = 0;
    while (way < ways && (set[way] & ~(dirty | persisting)) != sector) ++way;
    if (way == ways) {
      way = ways - 1;
      while ((set[way] & persisting) != 0) --way;
      ++outcome.misses;
      outcome.write_backs += (set[way] & dirty) != 0 ? 1 : 0;
      set[way] = sector;
    }
    uint64_t line = set[way] | (is_store ? dirty : 0);
    if (persists && std::count_if(set, set + ways, is_persisting) < persisting_ways) line |= persisting;
    for (uint64_t later = 0; later <= way; ++later) {
      const uint64_t displaced = set[later];
      set[later] = line;
      line = displaced;
    }
  }
  return outcome;
}

void L2::demote_persisting_lines() {
  for (uint64_t& line : m_lines) line &= ~persisting;
}

}  // namespace fake
