// Everything that the commands ask of CUDA. A build without CUDA has none of these.
#pragma once

#include <cstddef>
#include <functional>

#include "collectors/machine/inventory.h"

namespace dramlens::collectors {

// Creates no context.
Inventory take_inventory();

// As CUPTI names it. Throws if there is no such GPU.
std::string chip_of_gpu(int ordinal);

// The self-test's kernel computes c = a + b over this many 32-bit words.
constexpr size_t self_test_words = size_t{4} << 20;
constexpr const char* self_test_kernel = "dramlens_self_test";

// Throws if the kernel cannot run or gives a wrong sum.
void run_self_test_kernel(int gpu);

// Measures both directions, first with peer access off, then with it on where the GPUs allow it.
void measure_copies(int first, int second,
                    const std::function<void(int from, int to, bool peer_access, const CopySpeed&)>& report);

}  // namespace dramlens::collectors
