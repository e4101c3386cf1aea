// The step and what to change in it, in words.
#pragma once

#include "report/program/program.h"
#include "report/render/text_layout.h"

namespace dramlens::report {

// Nothing for a program without steps, or one whose bytes were not counted.
std::vector<std::string> tell_step(const Report& report);

// The best one and the step's floor. Nothing if there is none, or the best is a kernel's own finding.
std::vector<std::string> tell_opportunities(const Report& report);

// "~45 GB and ~16 ms"
std::string saving_text(const Opportunity& opportunity);

// Numbered, each with its saving and its remedy. Empty if there is none.
std::string opportunities_text(const Report& report, size_t most, const TextStyle& style);

}  // namespace dramlens::report
