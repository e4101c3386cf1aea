// Which access-policy windows tell a kernel's buffers apart.
#pragma once

#include <optional>
#include <vector>

#include "record/study/work.h"

namespace dramlens::record {

// Each buffer reaches to the next one's pointer, and is cut into tiles that the device can tag. With more than `limit`
// tiles, the buffers lose their last ones evenly, and then the smallest lose all. A window of 0 bytes stands for a
// buffer whose only page went to another. Where tiles are dear, `traffic`, which the kernel asks of L2, bounds how far
// they reach.
std::vector<Window> plan_windows(std::vector<Buffer> buffers, const Device& device, std::optional<double> traffic,
                                 size_t limit);

}  // namespace dramlens::record
