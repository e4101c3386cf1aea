// One steady step, launch by launch: who wrote each tensor, who read it, and how much of that reached DRAM.
#pragma once

#include "report/program/process_steps.h"
#include "report/program/site_tensors.h"

namespace dramlens::report {

constexpr double most_bytes_of_a_total = 4096;

// What one launch does with one tensor.
struct Use {
  Id allocation = 0;
  std::optional<uint32_t> tensor;
  double size = 0;
  bool is_pooled = false;
  double position = 0;          // of its first pointer, in the tensor
  Moved touched;                // read from an empty L2, and stored
  double requested = 0;         // of L2
  Moved dram;                   // in the program; shares of the launch's until `price` is called
  std::optional<size_t> reads;  // indexes into Dataflow::values
  std::optional<size_t> writes;
};

struct FlowLaunch {
  size_t site = 0;
  WorkKind kind = WorkKind::kernel;
  std::vector<Use> uses;
  bool is_known = false;  // its uses account for nearly all that it reads and stores
  bool may_read_anything = false;
  bool uses_tma = false;
  bool may_add_to_anything = false;  // it has atomics, which no window sees, and no total that they would go to
  std::optional<double> loaded;
  std::optional<double> changed;
  // A call on lists of tensors counts as one launch. These are the sites of its launches after the first.
  bool has_lists = false;
  std::vector<size_t> further_sites;
  // From the report.
  std::string kernel;
  std::string operation;
  double nanoseconds = 0;
  Moved dram;
  bool is_bound_by_dram = false;
  bool is_matrix_work = false;
  bool is_backward = false;
  bool is_in_optimizer = false;

  Moved touched() const;
};

struct UseRef {
  size_t launch = 0;
  size_t use = 0;

  auto operator<=>(const UseRef&) const = default;
};

// A tensor's contents, from one write to the next.
struct Value {
  std::vector<UseRef> writers;  // none if it is from before the step
  std::vector<UseRef> readers;
  bool is_needed_later = false;          // after the step, or by something unseen
  std::optional<size_t> overwritten_by;  // a launch; past the last, one of the next step
};

struct Dataflow {
  std::vector<FlowLaunch> launches;
  std::vector<Value> values;

  const Use& operator[](UseRef at) const { return launches[at.launch].uses[at.use]; }
};

// Joins writes to reads. The launches from `step_length` on are the next step's, and only tell what is still needed.
Dataflow join_uses(std::vector<FlowLaunch> launches, size_t step_length);

// Of the last two steady steps in a row whose pointers were all recorded. Nothing if there are none, or no studies.
std::optional<Dataflow> dataflow_of(const Profile& profile, const ProcessSteps& steps,
                                    const std::vector<RecordedLaunch>& recorded,
                                    const std::vector<ShapeTraffic>& shapes, const SiteOf& site_of);

// Gives each launch and use its bytes and time, now that the sites have theirs.
void price(Dataflow& flow, const ProgramReport& program, const Report& report);

}  // namespace dramlens::report
