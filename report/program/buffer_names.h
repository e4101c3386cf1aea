// Names a study's buffers after the tensors that its kernel was given.
#pragma once

#include <functional>
#include <string>

#include "profile/profile.h"

namespace dramlens::report {

// An entry stands for many launches, and those may have had other tensors than the one that was studied.
// `tensor_name` gives an allocation's, or null if it is no tensor.
void name_buffers(Profile& profile, const std::function<const std::string*(Id)>& tensor_name);

}  // namespace dramlens::report
