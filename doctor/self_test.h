#pragma once

#include "doctor/diagnosis.h"
#include "report/report.h"

namespace dramlens::doctor {

// Sets what the report says about the self-test's kernel beside what arithmetic says.
SelfTest read_self_test(int gpu, const report::Report& report);

}  // namespace dramlens::doctor
