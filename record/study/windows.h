// Which access-policy windows tell a kernel's buffers apart.
#pragma once

#include <vector>

#include "record/study/work.h"

namespace dramlens::record {

// Each buffer reaches to the next one's pointer, and is cut into tiles that the device can tag. `traffic` is what the
// kernel asks of L2, which bounds how far it is worth looking. With more than `limit` tiles, the buffers lose their
// last ones evenly. A window of 0 bytes stands for a buffer whose only page went to another.
std::vector<Window> plan_windows(std::vector<Buffer> buffers, const Device& device, double traffic, size_t limit);

}  // namespace dramlens::record
