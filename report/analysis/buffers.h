// A kernel's bytes by the argument that points to them.
#pragma once

#include "report/evidence.h"

namespace dramlens::report {

// A brisk study does not count the misses in each window of a kernel that misses every read.
void infer_uncounted_misses(std::vector<BufferEvidence>& buffers, const Study& study);

// A kernel evicts most of a prewarmed part before it gets there. So the savings only show in what proportion the
// buffers share the reads that no window saw.
void scale_prewarmed_reads(Study& study);

std::vector<BufferTraffic> buffer_rows(const Study& study);

}  // namespace dramlens::report
