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
    {"SM", "SM", "A streaming multiprocessor: one of the GPU's processors. Each has its own L1 and runs whole blocks."},
    {"PCIe", "PCIe", "The link between the GPU and its host. It is tens of times slower than DRAM."},
    {"NVLink", "NVLink", "A direct link between GPUs, faster than PCIe."},
    {"TMA", "TMA",
     "The Tensor Memory Accelerator, which copies tiles between global and shared memory for a whole block."},
    {"buffer", "Buffer", "The memory that one pointer among a kernel's arguments points to."},
    {"window", "Window", "An address range that dramlens tags, so that L2 counts its accesses apart from the others."},
    {"unattributed", "Unattributed", "Traffic that none of the kernel's buffers accounts for."},
    {"sector", "Sector", "32 bytes: the smallest piece that L1 and L2 move. Touching one byte moves the whole sector."},
});

constexpr auto other_terms = std::to_array<Term>({
    // Work
    {"kernel", "Kernel", "A function that runs on the GPU, in many threads at once."},
    {"launch", "Launch", "One run of a kernel, a graph, a copy or a memset."},
    {"shape", "Shape", "A kernel's launches that have the same grid and block, and move about the same bytes."},
    {"grid", "Grid", "The blocks of one launch."},
    {"block", "Block", "Threads that run together on one SM, and can share its shared memory."},
    {"warp", "Warp", "32 threads of a block that run each instruction together."},
    {"register", "Register", "A thread's fastest storage. The more each thread needs, the fewer fit on an SM."},
    {"shared-memory", "Shared memory", "Memory inside an SM that a block's threads share. It costs no DRAM traffic."},
    {"occupancy", "Occupancy", "The warps that an SM held, as a share of the most that it can."},
    {"graph", "Graph", "Kernels, copies and memsets that are launched as one. Its bytes include those of these nodes."},
    {"memset", "Memset", "A call that fills memory with one value."},
    {"rank", "Rank", "One process of a job, by the number that its launcher gave it."},

    // Figures
    {"read", "Read", "Bytes that DRAM delivered."},
    {"written", "Written",
     "Bytes that DRAM stored. Where they come from a cold launch, they include the writes that L2 deferred until after "
     "it."},
    {"written-while-running", "Written while it ran",
     "What DRAM stored before the kernel ended, so without deferred writes. Other profilers show this figure."},
    {"total", "Total", "Bytes read and written together."},
    {"time", "Time", "Time on the GPU, from the start of each launch to its end."},
    {"of-peak", "Of peak",
     "The bytes that DRAM moved while a launch ran, over its time, as a share of the GPU's peak bandwidth. Deferred "
     "writes move later, and are not in it."},
    {"FLOP", "FLOP", "One floating-point operation. A multiply-add is two."},
    {"FP32", "FP32", "Single-precision arithmetic."},
    {"FP64", "FP64", "Double-precision arithmetic."},
    {"tensor-cores", "Tensor cores",
     "The units in each SM that multiply small matrices, much faster than threads can."},
    {"ledger", "Ledger", "Signed lines that lead from what the threads asked for to what DRAM counted."},
    {"noise", "Noise", "The difference between two readings that means nothing."},
    {"counter", "Counter", "A count that the GPU's hardware keeps, under the name that CUPTI gives it."},
    {"CUPTI", "CUPTI", "NVIDIA's library for profilers, through which dramlens reads the counters."},
    {"NVML", "NVML", "NVIDIA's library that lists GPUs and the processes on them."},

    // The program
    {"step", "Step", "The stretch of work that the program repeats, such as one batch or one token."},
    {"module", "Module",
     "A torch.nn.Module, by its path in the model. A star stands for the numbers of repeated layers."},
    {"operator", "Operator", "The framework's operation that the program called, such as aten::linear."},
    {"forward", "Forward", "The work that computes a model's output."},
    {"backward", "Backward", "The work that computes gradients. It stands under the place of its forward operator."},
    {"optimizer", "Optimizer", "The work that updates the parameters."},
    {"tensor", "Tensor", "Memory with a name and a lifetime: a framework's tensor, or an allocation."},
    {"role", "Role", "What a tensor is for."},
    {"role-parameter", "Parameters", "A model's weights and buffers."},
    {"role-gradient", "Gradients", "The gradients of the parameters."},
    {"role-optimizer-state", "Optimizer state", "What the optimizer keeps from one step to the next."},
    {"role-activation", "Activations", "Tensors that a step makes and frees."},
    {"role-other", "Other tensors", "Tensors that have no known part in a model."},
    {"not-placed", "Not placed", "Bytes whose line, module or tensor is not known."},
    {"own-writes", "Own writes",
     "The DRAM writes of what this work stored, whenever L2 wrote it back. A live kernel's Written has what left L2 "
     "while it ran, whoever stored it."},
    {"own-bytes", "Own bytes",
     "The reads and writes of the launches that this line makes itself, or through a framework."},
    {"with-calls", "With calls", "The same, with the launches of the program's other functions that it calls."},
    {"line-sectors", "Sectors",
     "The 32-byte sectors that a line asks L1 for, in bytes. A sector counts once for each instruction of a warp that "
     "touches it."},
    {"footprint", "Footprint",
     "The distinct 32-byte sectors that a launch touches, in bytes. With an empty L2, DRAM moves no less."},
    {"wall-time", "Wall time", "From the start of one step to that of the next, with the time that the GPU waits."},
    {"of-peak-with-waits", "Of peak, with waits",
     "A step's bytes over its wall time, as a share of the GPU's peak bandwidth."},

    // Bytes that need not move
    {"fuse", "Fuse", "Kernels hand their results to each other through DRAM, where one kernel could keep them."},
    {"copy", "Needless copy", "A tensor only repeats, joins, transposes or clones others."},
    {"upcast", "Wider copy", "A tensor is a copy of another in a wider type."},
    {"unread", "Never read", "Bytes are written, and then overwritten or freed before anything reads them."},
    {"mostly-unchanged", "Mostly unchanged", "A pass over a whole buffer changes little of it."},

    // What limits a kernel
    {"limit", "Limit", "What keeps a kernel from running faster, as far as its counters tell."},
    {"limit-dram", "DRAM-bound", "The kernel is near DRAM's peak bandwidth, so only fewer bytes make it much faster."},
    {"limit-arithmetic", "Arithmetic-bound",
     "The kernel is near what the SMs can compute, so fewer bytes gain little."},
    {"limit-l2", "L2-bound", "The kernel is near L2's peak throughput."},
    {"limit-l1", "L1-bound", "The kernel is near L1's peak throughput."},
    {"limit-instructions", "Instruction-bound", "One of the SMs' pipelines is near its peak."},
    {"limit-launch", "Launch-bound", "The kernel lasts little longer than an empty one. Fewer launches would help."},
    {"limit-link", "Link-bound", "The kernel's threads wait for the host's memory."},
    {"limit-latency", "Latency-bound", "No unit is busy: there is too little work in flight to hide the waits."},
    {"limit-undecided", "Undecided",
     "Nothing that was counted is near its peak, and the other units were not counted."},

    // How a figure was taken
    {"mode", "Mode",
     "How the run was measured. explain studies each shape, live counts launches as they run, cold empties L2 before "
     "each, sample reads the counters at intervals, and instrument watches each access without counters."},
    {"study", "Study", "All cold measurements of one shape, by replay or in place."},
    {"none", "No study", "No cold measurement was made by dramlens, for the reason given."},
    {"warm", "Warm",
     "One launch right after another of the same kernel: the best case, with as much of its data in L2 as fits."},
    {"live", "Live", "The launches as your program ran them, with whatever earlier work had left in L2."},
    {"drain", "Drain",
     "A sweep after a cold launch that pushes everything out of L2, so that writes still waiting there reach DRAM and "
     "are counted."},
    {"replay", "Replay",
     "The launch was repeated from a snapshot of GPU memory to collect every counter. The real result was then put "
     "back."},
    {"patched", "Patched",
     "In `--mode instrument`, a few launches run with added code that tells the address of each load and store."},
    {"gelu", "GELU", "An activation function of transformers. Written out as a formula, it takes eight kernels."},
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
    {"l2-capacity", "Too big for L2", "A buffer is larger than L2 can keep, so it was read from DRAM again."},
    {"l2-eviction", "Pushed out of L2",
     "A buffer would fit in L2, but other traffic displaced it before its next use."},
    {"misaligned", "Misaligned", "Neighbouring threads touch neighbouring bytes, but start in the middle of a sector."},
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
