// CUPTI's callbacks. They take the gate, and hand each driver call to its hook.
#pragma once

#include "collectors/cuda/program.h"

namespace dramlens::collectors {

// Subscribes to CUPTI, and so only once. The objects must never be destroyed. Throws a Problem.
void install_hooks(const config::Settings& settings, ProgramGate& gate, record::Store& store);

// For good. Safe in a forked child.
void stop_hooks();

}  // namespace dramlens::collectors
