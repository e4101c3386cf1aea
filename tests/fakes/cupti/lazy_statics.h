// CUPTI makes some static objects only when it first needs them, and exit() destroys those before it runs any handler
// that was registered earlier. With CUPTI 13.0, replays from a handler that was registered on entry to the program's
// first launch died with "pure virtual method called". A pass that was running could still be ended and read.
#pragma once

namespace fake {

// When a range that holds one of the program's kernels is first closed.
void make_lazy_statics();
// Fails the process if they have been destroyed.
void use_lazy_statics(const char* call);

}  // namespace fake
