#include "report/render/glossary.h"

#include <algorithm>
#include <array>

namespace dramlens::report {
namespace {

constexpr auto terms = std::to_array<Term>({
    // The memory system
    {"DRAM", "DRAM",
     "The GPU's main memory: large, and the slowest level. Most kernels spend their time waiting for it."},
    {"L2", "L2",
     "The cache that the whole GPU shares, in front of DRAM. It keeps its contents from one kernel to the next, and "
     "holds written data until it needs the room."},
    {"L1", "L1", "The small cache inside each streaming multiprocessor. It starts empty in every kernel."},
    {"sector", "Sector", "32 bytes: the smallest piece that L1 and L2 move. Touching one byte moves the whole sector."},

    // How a figure was taken
    {"cold", "Cold",
     "One launch after L2 was emptied: the kernel's own traffic, with no help or harm from earlier work."},
    {"warm", "Warm",
     "One launch right after another of the same kernel: the best case, with as much of its data in L2 as fits."},
    {"live", "Live", "The launches as your program ran them, with whatever earlier work had left in L2."},
    {"drain", "Drain",
     "A sweep after a cold launch that pushes everything out of L2, so that writes still waiting there reach DRAM and "
     "are counted."},
    {"replay", "Replay",
     "The launch was repeated from a snapshot of GPU memory to collect every counter. The real result was then put "
     "back."},
    {"in-place", "In place",
     "Nothing was repeated. The counters come from several of the program's own launches, each after L2 was emptied."},
    {"measured", "Measured", "Read from a hardware counter, less what an empty kernel shows."},
    {"derived", "Derived", "Arithmetic on hardware counters."},
    {"estimated", "Estimated",
     "Rests on an assumption, such as launches that were not counted being like those that were."},
    {"spread", "Spread", "The lowest and highest raw reading, before the traffic of an empty kernel is subtracted."},
    {"at-stake", "At stake", "The bytes that a finding is about, over all launches of the run."},
    {"roofline", "Roofline",
     "The speed that the GPU allows at each ratio of arithmetic to DRAM bytes. Under the slope, only fewer bytes raise "
     "the limit; under the flat part, arithmetic is the limit."},
    {"outlier", "Outlier", "A rank whose time or bytes for a kernel stand apart from the other ranks'."},
    {"nvtx", "NVTX range", "A named part of the program, marked with NVIDIA's NVTX annotations."},

    // Ledger causes
    {"requested", "Requested by threads", "The bytes that the kernel's load or store instructions asked for."},
    {"expected", "Expected", "The bytes that you declared for one launch."},
    {"beyond-expected", "Beyond expected", "What the threads asked for, less what you declared."},
    {"l1", "Served by L1",
     "Requests that never left the multiprocessor: the data was in L1, or several threads shared one read."},
    {"uncoalesced", "Uncoalesced access",
     "Bytes moved only because they share a 32-byte sector with bytes that a thread wanted. It happens when "
     "neighbouring threads touch addresses that are far apart."},
    {"local-memory", "Local memory",
     "Per-thread arrays and spilled registers. They look like variables, but live in DRAM."},
    {"textures", "Textures", "Bytes moved through texture and surface instructions."},
    {"l2-hits", "Served by L2",
     "Requests for data that this launch had already brought into L2, which cost no DRAM read."},
    {"fetch-granularity", "Fetch granularity",
     "On a miss, L2 fetches the neighbouring sector too. Those bytes are wasted if nothing uses them."},
    {"ecc-fill", "ECC fill",
     "To write part of a sector, the GPU must first read the rest from DRAM, since the error-correcting code covers "
     "the whole."},
    {"atomics", "Atomics",
     "An atomic operation happens in L2: it reads its sector from DRAM and later writes it back."},
    {"host-or-peer", "Host or peer memory",
     "Accesses to the host's or another GPU's memory. They cross PCIe or NVLink and never touch this GPU's DRAM."},
    {"instructions-and-constants", "Code and constants",
     "The kernel's own instructions, its arguments and constant memory."},
    {"compression", "Compression", "Bytes saved because the memory is compressible and the data compressed."},
    {"merged-in-l2", "Merged in L2",
     "Stores to a sector that was already waiting in L2. Only the last version goes to DRAM."},
    {"deferred", "Deferred writes",
     "Stores that were still in L2 when the kernel ended. They reach DRAM later, so other profilers charge them to "
     "whatever runs next."},
    {"remainder", "Remainder", "What the other lines do not explain. A small one is noise."},
    {"warm-l2", "Already in L2",
     "Inputs that earlier work had left in L2, so this kernel did not read them from DRAM."},
    {"inherited-dirty", "Inherited writes",
     "Earlier work's stores, still waiting in L2, that went to DRAM when this kernel needed the room."},
    {"kept-in-l2", "Kept in L2", "Stores that reach DRAM during a cold launch but stayed in L2 in the live run."},

    // Clients
    {"client", "Client",
     "The part of the GPU on whose behalf bytes moved. DRAM counters name no client, so the shares come from L2's "
     "counters."},
    {"sm", "Kernel threads", "Loads, stores and atomics of threads on the streaming multiprocessors (SMs)."},
    {"constant-cache", "Constant cache", "Fetches of instructions, kernel arguments and constant memory."},
    {"ecc", "ECC", "Reads that the error-correcting code needs before part of a sector can be written."},
    {"copy-engine", "Copy engine", "Copies between this GPU and the host or another GPU."},
    {"earlier-work", "Earlier work", "Stores of earlier kernels and copies that left L2 only now."},
    {"other", "Other", "Everything else: a display, page tables, page migration, other GPUs and other processes."},

    // Findings that are not named after a cause
    {"deferred-writeback", "Writes still in L2",
     "The kernel's stores had not reached DRAM when it ended, so a plain counter reading misses them."},
    {"too-small-to-measure", "Too small to measure", "The kernel's traffic is near the noise of the counters."},
    {"l2-capacity", "Too big for L2", "Data was read from DRAM again, because L2 had dropped it before its next use."},
    {"no-traffic", "No traffic", "The kernel moved no data. The compiler may have removed its accesses."},
    {"background-traffic", "Background traffic", "DRAM traffic that goes on while your program runs nothing."},
    {"l2-persistence", "L2 persistence",
     "A part of L2 can be set aside for one buffer, so that other traffic does not push it out."},
    {"shared-gpu", "Ranks share a GPU", "Several processes of the job ran on one GPU."},
});

}  // namespace

std::span<const Term> glossary() {
  return terms;
}

const Term* find_term(std::string_view id) {
  const auto* found = std::find_if(terms.begin(), terms.end(), [&](const Term& term) { return term.id == id; });
  return found == terms.end() ? nullptr : found;
}

std::string term_label(std::string_view id) {
  const Term* term = find_term(id);
  return std::string(term == nullptr ? id : term->label);
}

}  // namespace dramlens::report
