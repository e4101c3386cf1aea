// A Diagnosis for people and for programs.
#pragma once

#include <string>

#include "doctor/diagnosis.h"
#include "report/render/text_layout.h"

namespace dramlens::doctor {

std::string diagnosis_text(const Diagnosis& diagnosis, const report::TextStyle& style = {});
std::string diagnosis_json(const Diagnosis& diagnosis);

}  // namespace dramlens::doctor
