// The program's device memory as it was at several moments, kept on the device. All but `touches_dormant` needs an idle
// GPU.
//
// Memory that no work has been given the address of is dormant. It is not copied, and only a hash shows at the end that
// it did not change. A huge region can also stay dormant in spite of an address, if that is doubted.
#pragma once

#include <map>
#include <set>

#include "record/study/copy_list.h"
#include "record/study/work.h"

namespace dramlens::record {

class MemoryHistory {
 public:
  static constexpr uint64_t segment_bytes = uint64_t{2} << 20U;

  using Moment = size_t;
  enum class Outcome {
    saved,
    no_room,
    dormant_changed,  // so no moment can be restored any more
  };

  // The smallest regions are never dormant, up to `awake_bytes` in all.
  MemoryHistory(Gpu& gpu, uint64_t awake_bytes) : m_gpu(gpu), m_awake_bytes_left(awake_bytes) {}

  // Adds a moment, ahead of work with these addresses. No region may have gone since the last. Work that is replayed in
  // parts wakes doubted regions too, since one part may undo what another did.
  Outcome mark(const std::vector<AddressRange>& regions, const Addresses& addresses, bool has_parts = false);
  // If so, `check_doubted` must follow that work, before any other.
  bool has_doubted() const { return !m_doubted.empty(); }
  Outcome check_doubted();
  // Adds the last moment, to which replays must return.
  Outcome mark_present();
  Moment latest() const { return m_moments - 1; }

  // A 4-byte argument and the padding behind it make a word whose upper half is that of some old pointer, and a huge
  // region is often where that leads. From now on, an address in one is doubted unless it is near the start.
  void begin_to_doubt(uint64_t huge_bytes) { m_huge_bytes = huge_bytes; }
  bool doubts(uint64_t address) const;
  bool can_doubt() const;
  bool has_dormant() const { return !m_dormant.empty(); }
  bool touches_dormant(const Addresses& addresses) const { return !dormant_at(addresses).believed.empty(); }
  // Ahead of other work with these addresses.
  Outcome wake(const Addresses& addresses);
  bool is_dormant_unchanged() const;

  // Enqueues what differs from the latest moment, or from the one that it last went to. Memory must be as it was then.
  void go_to(Moment moment);
  // Whatever it holds now.
  void restore_present() const { m_present.run(); }

  // These give the copies that bring back the moment that it last went to: of the segments that have changed since, of
  // the whole regions of some segments, and of one range.
  std::vector<MemoryCopy> changed_segments() const;
  std::vector<MemoryCopy> whole_regions(const std::vector<MemoryCopy>& segments) const;
  std::vector<MemoryCopy> part(AddressRange range) const;

  // What the regions hold of a range, dormant or not.
  std::vector<AddressRange> allocated_in(AddressRange range) const;

  // The most that the next moment can take.
  uint64_t awake_bytes() const;

 private:
  struct Version {
    Moment since = 0;
    uint64_t hash = 0;
    uint64_t copy = 0;  // 0 while it is dormant
  };
  struct Segment {
    AddressRange range;
    std::vector<Version> versions;

    const Version& at(Moment moment) const;
    MemoryCopy copy_at(Moment moment) const { return {range.address, at(moment).copy, range.bytes}; }
  };
  struct Region {
    AddressRange range;
    std::vector<Segment> segments;
  };
  using Regions = std::map<uint64_t, Region>;  // by address
  struct Unsaved {
    Segment* segment;
    uint64_t hash;

    bool changed_while_dormant() const;
  };
  // Dormant regions, by address.
  struct Reached {
    std::vector<uint64_t> believed;
    std::set<uint64_t> doubted;
  };

  static const Region* region_at(const Regions& regions, uint64_t address);
  Reached dormant_at(const Addresses& addresses) const;
  Outcome hash_doubted(std::vector<uint64_t>& pointed_into);
  std::vector<uint64_t> take_in(const std::vector<AddressRange>& regions);
  std::vector<uint64_t> find_unsaved(const std::vector<Region*>& regions, std::vector<Unsaved>& unsaved);
  Outcome save(bool is_moment, std::vector<uint64_t> to_wake);
  bool copy(const std::vector<Unsaved>& unsaved, uint64_t bytes_left_free);

  Gpu& m_gpu;
  uint64_t m_awake_bytes_left;
  uint64_t m_huge_bytes = UINT64_MAX;
  Regions m_awake;
  Regions m_dormant;
  std::set<uint64_t> m_doubted;  // by the latest moment's work
  std::vector<std::unique_ptr<Block>> m_blocks;
  size_t m_moments = 0;
  Moment m_now = 0;
  std::map<std::pair<Moment, Moment>, CopyList> m_ways;
  CopyList m_present;
};

}  // namespace dramlens::record
