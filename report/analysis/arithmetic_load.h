// How busy a kernel keeps the SMs' arithmetic.
#pragma once

#include "report/evidence.h"

namespace dramlens::report {

struct ArithmeticLoad {
  Figure fraction;                  // of the peak of its busiest unit
  const char* unit = "arithmetic";  // such as "the tensor cores"
};

ArithmeticLoad arithmetic_load(const Evidence& evidence);

// FP32 multiply-adds that one SM makes in a clock.
int single_precision_lanes(const Device& device);

// Operations on tensor cores: all, or those whose input is of one kind, such as "src_bf16".
std::optional<double> tensor_operations(const Counts& counts, std::string_view input_kind = "");

}  // namespace dramlens::report
