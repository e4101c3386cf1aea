#include "report/cause.h"

#include <algorithm>
#include <array>

namespace dramlens::report {
namespace {

constexpr auto cause_table = std::to_array<CauseWords>({
    {Cause::requested, "requested", "Requested by threads",
     "The bytes that the kernel's load or store instructions asked for."},
    {Cause::expected, "expected", "Expected", "The bytes that you declared for one launch."},
    {Cause::beyond_expected, "beyond-expected", "Beyond expected",
     "What the threads asked for, less what you declared.", "what the threads ask for differs from that by {}"},
    {Cause::whole_sectors, "whole-sectors", "Whole sectors asked for",
     "What the threads asked for, with the unused rest of each sector. A partial ledger cannot tell the two apart."},
    {Cause::launches, "launches", "Number of launches",
     "The bytes of the launches that were added or removed, at the old run's bytes a launch."},
    {Cause::l1, "l1", "Served by L1",
     "Requests that never left the multiprocessor: the data was in L1, or several threads shared one read.",
     "L1 serves {}"},
    {Cause::uncoalesced, "uncoalesced", "Uncoalesced access",
     "Bytes moved only because they share a 32-byte sector with bytes that a thread wanted. It happens when "
     "neighbouring threads touch addresses that are far apart.",
     "partly used sectors add {}"},
    {Cause::local_memory, "local-memory", "Local memory",
     "Per-thread arrays and spilled registers. They look like variables, but live in DRAM.", "local memory adds {}"},
    {Cause::textures, "textures", "Textures", "Bytes moved through texture and surface instructions.",
     "texture fetches add {}"},
    {Cause::between_l1_and_l2, "between-l1-and-l2", "Between L1 and L2",
     "What L2 counted from the SMs, less what the lines above sent it. It is negative where several SMs share one "
     "read, as they do in TMA multicast, or where stores to one sector merge on the way.",
     "requests that merge on the way to L2 save {}"},
    {Cause::l2_hits, "l2-hits", "Served by L2",
     "Requests for data that this launch had already brought into L2, which cost no DRAM read.", "L2 serves {}"},
    {Cause::fetch_granularity, "fetch-granularity", "Fetch granularity",
     "On a miss, L2 fetches the neighbouring sector too. Those bytes are wasted if nothing uses them.",
     "L2 fetches {} that was not asked for yet"},
    {Cause::ecc_fill, "ecc-fill", "ECC fill",
     "To write part of a sector, the GPU must first read the rest from DRAM, since the error-correcting code covers "
     "the whole.",
     "ECC reads {} to complete partly written sectors"},
    {Cause::atomics, "atomics", "Atomics",
     "An atomic operation happens in L2: it reads its sector from DRAM and later writes it back.", "atomics add {}",
     "atomics, which are counted apart, add {}"},
    {Cause::host_or_peer, "host-or-peer", "Host or peer memory",
     "Accesses to the host's or another GPU's memory. They cross PCIe or NVLink and never touch this GPU's DRAM.",
     "the host or a peer supplies {}", "the host or a peer takes {}"},
    {Cause::instructions_and_constants, "instructions-and-constants", "Code and constants",
     "The kernel's own instructions, its arguments and constant memory.", "code and constants add {}"},
    {Cause::compression, "compression", "Compression",
     "Bytes saved because the memory is compressible and the data compressed.", "compression saves {}"},
    {Cause::merged_in_l2, "merged-in-l2", "Merged in L2",
     "Stores to a sector that was already waiting in L2. Only the last version goes to DRAM.",
     "L2 merges {} into sectors that it already holds"},
    {Cause::deferred, "deferred", "Deferred writes",
     "Stores that were still in L2 when the kernel ended. They reach DRAM later, so other profilers charge them to "
     "whatever runs next.",
     "L2 still holds {} when the kernel ends"},
    {Cause::remainder, "remainder", "Remainder", "What the other lines do not explain. A small one is noise.",
     "another {} is not explained"},
    {Cause::warm_l2, "warm-l2", "Already in L2",
     "Inputs that earlier work had left in L2, so this kernel did not read them from DRAM."},
    {Cause::inherited_dirty, "inherited-dirty", "Inherited writes",
     "Earlier work's stores, still waiting in L2, that went to DRAM when this kernel needed the room."},
    {Cause::kept_in_l2, "kept-in-l2", "Kept in L2",
     "Stores that reach DRAM during a cold launch but stayed in L2 in the live run."},
    {Cause::cold, "cold", "Cold",
     "One launch after L2 was emptied: the kernel's own traffic, with no help or harm from earlier work."},
});

constexpr bool is_at_its_own_index(const CauseWords& words) {
  return &words == &cause_table.at(static_cast<size_t>(words.cause));
}

static_assert(std::ranges::all_of(cause_table, is_at_its_own_index) && cause_table.back().cause == Cause::cold);

}  // namespace

std::span<const CauseWords> all_causes() {
  return cause_table;
}

const CauseWords& words_for(Cause cause) {
  return cause_table.at(static_cast<size_t>(cause));
}

}  // namespace dramlens::report
