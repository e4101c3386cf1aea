// How one launch's DRAM bytes divide among the tensors that its arguments point to.
#pragma once

#include <span>

#include "report/evidence.h"
#include "report/program/program.h"

namespace dramlens::report {

constexpr double negligible_part = 0.02;  // of a launch's bytes

// What a study found at each argument. It holds for other launches of that shape, whose pointers are others.
struct ArgumentTraffic {
  struct Argument {
    Moved moved;  // cold DRAM reads, and stores
    double extent = 0;
    double requested = 0;  // of L2
  };

  std::map<uint32_t, Argument> by_offset;
  double cold_read = 0;
  double read_by_sms = 0;
  double stored = 0;
  bool uses_tma = false;
  bool uses_atomics = false;
  std::optional<double> loaded;   // by the threads
  std::optional<double> changed;  // in sectors whose contents changed

  // All 0 if the study had no buffer there.
  Argument at(uint32_t offset) const {
    const auto found = by_offset.find(offset);
    return found != by_offset.end() ? found->second : Argument();
  }
};

// Nothing if the study did not measure its buffers.
std::optional<ArgumentTraffic> argument_traffic(const Study& study);

struct Operand {
  uint32_t argument_offset = 0;
  double extent = 0;  // from the pointer to the tensor's end
  bool is_first_use = false;
  std::optional<uint64_t> launches_since_use;
  bool is_repeat = false;  // an earlier argument has the same pointer
  Id allocation = 0;
  bool is_past_start = false;  // of its tensor
};

struct OperandShares {
  std::vector<Moved> shares;  // of the launch's reads and of its writes; what is left of 1 is not placed
  bool is_estimated = false;
  std::vector<Moved> touched;     // what it reads from an empty L2, and stores; empty without a study
  std::vector<double> requested;  // of L2
};

// What such a launch reads from DRAM.
struct LaunchReads {
  double in_program = 0;
  double cold = 0;  // if known
};

OperandShares share_among(std::span<const Operand> operands, WorkKind kind,
                          const std::optional<ArgumentTraffic>& studied, LaunchReads reads, double l2_bytes);

}  // namespace dramlens::report
