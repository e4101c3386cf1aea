// An entry's figures, in sentences.
#pragma once

#include "report/evidence.h"

namespace dramlens::report {

// Paragraphs on one entry.
std::vector<std::string> explain_in_words(const KernelReport& entry, const Evidence& evidence);

}  // namespace dramlens::report
