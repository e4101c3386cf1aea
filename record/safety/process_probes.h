// What /proc tells of ways in which memory can change without a CUDA call.
#pragma once

namespace dramlens::record {

// A network card, a disk or the CPU may be writing device memory directly.
bool has_direct_access_to_device_memory();

// Pages that the GPU has taken look swapped out, so real swapping gives true as well.
bool has_pages_away_from_host();

}  // namespace dramlens::record
