// CUPTI's callbacks. They take the gate, and hand each driver call to its hook.
#pragma once

#include "collectors/cuda/program.h"

namespace dramlens::collectors {

// Subscribes to CUPTI, and so only once. The objects must never be destroyed. Throws a Problem.
void install_hooks(const config::Settings& settings, ProgramGate& gate, record::Store& store);

// For good, or until attach_hooks. Safe in a forked child.
void stop_hooks();

// Like install_hooks, for a program that is running, and until detach_hooks, which must follow even if this throws.
void attach_hooks(const config::Settings& settings, ProgramGate& gate, record::Store& store);

// Leaves CUPTI's callbacks to other tools. False if a callback is stuck: the objects must then never be destroyed.
[[nodiscard]] bool detach_hooks();

}  // namespace dramlens::collectors
