// The profiling of this process, from cuInit to its end.
#pragma once

namespace dramlens::inject {

// Only the first call counts. Whatever goes wrong is told, and the program runs on.
void start_session() noexcept;

}  // namespace dramlens::inject
