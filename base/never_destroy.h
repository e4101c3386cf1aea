#pragma once

#include <memory>

namespace dramlens {

// For an object whose destructor could wait for the GPU, or use a context that is gone. It stays reachable, so leak
// checkers in the program's own tests keep quiet.
void never_destroy(std::shared_ptr<const void> object);

}  // namespace dramlens
