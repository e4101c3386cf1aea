// The program's open NVTX ranges. NVTX starts on its own, before or after CUDA. Any thread may call.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "config/options/nvtx_filter.h"
#include "record/program/left_out.h"
#include "record/store/recorder.h"

namespace dramlens::record {

// On this thread's stack. Both return the range's depth within its domain, from 0, or -1 if there is none to pop.
int push_range(config::NvtxRange range);
int pop_range(const std::string& domain);

// For the whole process.
uint64_t start_range(config::NvtxRange range);
void end_range(uint64_t id);

struct NvtxPlace {
  bool is_admitted = true;
  Id path = 0;
};

struct PushedRanges;

// A thread's pushed ranges at one moment, and the way to its later ones.
struct NvtxOrigin {
  std::shared_ptr<const std::vector<config::NvtxRange>> then;
  std::shared_ptr<PushedRanges> thread;
};

NvtxOrigin nvtx_origin();

// Where the calling thread is now. Backward work is also where the thread of its forward operator is now, waiting for
// it, and where that thread was then.
NvtxPlace nvtx_place(const config::NvtxFilter& filter, Recorder& recorder, LeftOut& left_out,
                     const NvtxOrigin& forward = {});

// What dramlens_expect says of this thread's next launch.
struct DeclaredBytes {
  std::optional<double> read;
  std::optional<double> written;
};

void declare_bytes(DeclaredBytes bytes);
DeclaredBytes take_declared_bytes();

}  // namespace dramlens::record
