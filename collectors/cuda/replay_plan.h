// Gathers the facts for the rules of replay, and the steps to run. Each needs an idle GPU.
#pragma once

#include "collectors/cuda/context.h"
#include "collectors/cuda/kernel_launch.h"

namespace dramlens::collectors {

// A plan without steps, with an obstacle if nothing in this context may be replayed.
record::ReplayPlan begin_replay_plan(Context& context);

// Adds the launch as a step, or sets the obstacle.
void add_replay_step(record::ReplayPlan& plan, Context& context, const KernelLaunch& launch, Id shape);

}  // namespace dramlens::collectors
