// Whether running a kernel again, from a snapshot, is sure to leave no trace. Each rule gives the obstacle, or nothing.
#pragma once

#include <string>

#include "record/code/cubin_index.h"
#include "record/program/program_state.h"

namespace dramlens::record {

// The context in which the kernel would run.
struct ReplayPlace {
  int device = 0;
  const void* context = nullptr;
};

struct ProcessFacts {
  bool has_other_threads = false;
  bool has_direct_access = false;  // to device memory, by a network card, a disk or the CPU
};

// What the driver says of an address that is in no known allocation.
enum class UntrackedAddress { nothing, host_memory, device_memory };

std::string obstacle_in_program(const ProgramState& program, int device, const ProcessFacts& process);
std::string obstacle_in_code(const std::optional<KernelCode>& code, bool has_unlocated_variables);
std::string obstacle_in_argument(const Allocation& pointee, ReplayPlace place);
std::string obstacle_in_argument(UntrackedAddress pointee);

}  // namespace dramlens::record
