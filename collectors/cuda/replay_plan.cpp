#include "collectors/cuda/replay_plan.h"

#include "record/safety/process_probes.h"

namespace dramlens::collectors {
namespace {

std::string obstacle_in_program(const record::ProgramState& program, int device) {
  const record::MemoryMap& memory = program.memory;
  if (!program.replay_hazard.empty()) return program.replay_hazard;
  if (program.surfaces != 0) return "the program has a surface, and a snapshot cannot hold CUDA arrays";
  if (memory.has(record::MemoryKind::managed))
    return "the program has managed memory, which the host can change at any time";
  if (memory.has(record::MemoryKind::shared_by_ipc))
    return "the program shares memory with another process through IPC";
  if (memory.has(record::MemoryKind::graph)) return "the program has memory that a graph allocated";
  if (memory.has(record::MemoryKind::managed_variable) && program.threads.has_others()) {
    return "the program has __managed__ variables, which its other threads can change at any time";
  }
  if (program.contexts.at(device) > 1 && memory.has([device](const auto& a) { return a.is_of_whole_device(device); })) {
    return "another context can write the same pooled or mapped memory";
  }
  if (record::has_direct_access_to_device_memory())
    return "a network card or disk can write device memory directly (RDMA)";
  return "";
}

std::string obstacle_in_pointer(uint64_t word, const Context& context) {
  constexpr const char* points_to_host = "an argument points to host memory";
  if (word <= UINT32_MAX) return "";
  if (const record::Allocation* known = context.program().memory.find(word)) {
    if (known->kind == record::MemoryKind::host) return points_to_host;
    const bool is_own = known->kind == record::MemoryKind::managed_variable ||
                        known->belongs_to(context.device.ordinal, context.handle);
    return is_own ? "" : "an argument points to the memory of another context or a peer GPU";
  }
  CUmemorytype type{};
  if (driver().cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, word) != CUDA_SUCCESS) return "";
  return type == CU_MEMORYTYPE_HOST ? points_to_host
                                    : "an argument points to device memory that dramlens does not track";
}

std::string obstacle_in_launch(const KernelLaunch& launch, Context& context) {
  const std::optional<record::KernelCode>& code = launch.kernel->code;
  if (!code) return "its code could not be inspected";
  if (code->launches_kernels) return "it launches kernels or steers a graph from the device";
  if (code->prints) return "it can call printf";
  if (context.kernels.has_unlocated_variables(*launch.kernel)) return "a variable of its module could not be found";
  for (const uint64_t word : launch.argument_words) {
    if (std::string obstacle = obstacle_in_pointer(word, context); !obstacle.empty()) return obstacle;
  }
  return "";
}

}  // namespace

record::ReplayPlan begin_replay_plan(Context& context) {
  context.kernels.locate_variables();
  const record::ProgramState& program = context.program();
  return {.obstacle = obstacle_in_program(program, context.device.ordinal),
          .regions = program.memory.writable_regions(context.device.ordinal, context.handle),
          .is_urgent = program.has_textures || program.memory.has(record::MemoryKind::managed_variable)};
}

void add_replay_step(record::ReplayPlan& plan, Context& context, const KernelLaunch& launch, Id shape) {
  // The kernel's own obstacle says more than the program's.
  if (std::string obstacle = obstacle_in_launch(launch, context); !obstacle.empty()) plan.obstacle = obstacle;
  if (!plan.obstacle.empty()) return;
  uint32_t& most_shared = launch.kernel->most_shared_bytes_replayed;
  most_shared = std::max(most_shared, launch.dynamic_shared_bytes);
  plan.steps.push_back(
      {shape, launch.buffers(context.program().memory), launch.has_persisting_window(),
       [launch, stream = context.gpu().stream()](const AddressRange* tagged) { launch.run(stream, tagged); }});
}

}  // namespace dramlens::collectors
