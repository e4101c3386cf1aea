// What other tools printed about a machine's links, judged in place of this machine.
#pragma once

#include <string>

#include "doctor/diagnosis.h"

namespace dramlens::doctor {

constexpr size_t max_saved_output_bytes = size_t{4} << 20;

// `bytes` are the file's, in any encoding. It may hold a topology beside either test's figures. Throws InputError.
Diagnosis diagnose_saved_output(std::string bytes);

}  // namespace dramlens::doctor
