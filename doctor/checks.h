#pragma once

#include "doctor/diagnosis.h"

namespace dramlens::doctor {

// Concludes from the facts alone; reads and runs nothing.
Diagnosis diagnose(MachineFacts facts);

}  // namespace dramlens::doctor
