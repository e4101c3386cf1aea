// Coming into a program that has already used CUDA, where nothing that happened before is known.
#pragma once

#include <vector>

#include "collectors/cuda/program.h"

namespace dramlens::collectors {

// Waits, without a bound, for this thread's context and every primary one: their streams cannot be found, and so not
// be asked. Returns the GPUs that have a primary context. Throws a Problem.
std::vector<int> await_earlier_work();

// Assumes the worst about what the program did before.
void allow_for_unseen_past(Program& program, const std::vector<int>& gpus_in_use);

// Sets up the counters of this thread's context, if it has one, before any work. Throws a Problem.
void take_counters_now(Program& program);

// A bounded wait. True also during a capture, when that cannot be asked.
bool has_work_ended(Program& program);

}  // namespace dramlens::collectors
