#include "record/safety/replay_rules.h"

namespace dramlens::record {

std::string obstacle_in_program(const ProgramState& program, int device, const ProcessFacts& process) {
  const MemoryMap& memory = program.memory;
  if (!program.replay_hazard.empty()) return program.replay_hazard;
  if (program.surfaces != 0) return "the program has a surface, and a snapshot cannot hold CUDA arrays";
  if (memory.has(MemoryKind::managed)) return "the program has managed memory, which the host can change at any time";
  if (memory.has(MemoryKind::shared_by_ipc)) return "the program shares memory with another process through IPC";
  if (memory.has(MemoryKind::graph)) return "the program has memory that a graph allocated";
  if (memory.has(MemoryKind::managed_variable) && process.has_other_threads) {
    return "the program has __managed__ variables, which its other threads can change at any time";
  }
  if (program.contexts.at(device) > 1 && memory.has([device](const auto& a) { return a.is_of_whole_device(device); })) {
    return "another context can write the same pooled or mapped memory";
  }
  if (process.has_direct_access) return "a network card or disk can write device memory directly (RDMA)";
  return "";
}

std::string obstacle_in_code(const std::optional<KernelCode>& code, bool has_unlocated_variables) {
  if (!code) return "its code could not be inspected";
  if (code->launches_kernels) return "it launches kernels or steers a graph from the device";
  if (code->prints) return "it can call printf";
  return has_unlocated_variables ? "a variable of its module could not be found" : "";
}

std::string obstacle_in_argument(const Allocation& pointee, ReplayPlace place) {
  if (pointee.kind == MemoryKind::host) return obstacle_in_argument(UntrackedAddress::host_memory);
  const bool is_own = pointee.kind == MemoryKind::managed_variable || pointee.belongs_to(place.device, place.context);
  return is_own ? "" : "an argument points to the memory of another context or a peer GPU";
}

std::string obstacle_in_argument(UntrackedAddress pointee) {
  if (pointee == UntrackedAddress::nothing) return "";
  return pointee == UntrackedAddress::host_memory ? "an argument points to host memory"
                                                  : "an argument points to device memory that dramlens does not track";
}

}  // namespace dramlens::record
