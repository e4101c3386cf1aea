#pragma once

#include <string>
#include <string_view>

namespace dramlens::doctor {

// What one of nvidia-smi's codes for a route between GPUs means, such as "NV12" or "PHB". Empty if it is none.
std::string describe_route(std::string_view code);

}  // namespace dramlens::doctor
