#include "report/render/glossary.h"

#include <array>
#include <vector>

#include "report/cause.h"

namespace dramlens::report {
namespace {

constexpr auto memory_terms = std::to_array<Term>({
    {"DRAM", "DRAM",
     "The GPU's main memory: large, and the slowest level. Most kernels spend their time waiting for it."},
    {"L2", "L2",
     "The cache that the whole GPU shares, in front of DRAM. It keeps its contents from one kernel to the next, and "
     "holds written data until it needs the room."},
    {"L1", "L1", "The small cache inside each streaming multiprocessor. It starts empty in every kernel."},
    {"sector", "Sector", "32 bytes: the smallest piece that L1 and L2 move. Touching one byte moves the whole sector."},
});

constexpr auto other_terms = std::to_array<Term>({
    // How a figure was taken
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

std::vector<Term> gather_terms() {
  std::vector<Term> terms(memory_terms.begin(), memory_terms.end());
  for (const CauseWords& words : all_causes()) terms.push_back({words.id, words.label, words.meaning});
  terms.insert(terms.end(), other_terms.begin(), other_terms.end());
  return terms;
}

}  // namespace

std::span<const Term> glossary() {
  static const std::vector<Term> terms = gather_terms();
  return terms;
}

}  // namespace dramlens::report
