// `dramlens run -- deepspeed ...`: DeepSpeed passes to other hosts only the variables that its file lists.
#pragma once

#include <string>
#include <vector>

namespace dramlens::cli {

// Points DS_ENV_FILE at a file with the user's own entries and these variables of our environment.
void export_through_deepspeed(const std::vector<std::string>& variables);

}  // namespace dramlens::cli
