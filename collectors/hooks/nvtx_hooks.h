// The program's NVTX ranges and marks. NVTX starts on its own, before or after CUDA. Any thread may call.
#pragma once

#include <nvtx3/nvToolsExt.h>

#include <optional>
#include <string>

#include "config/options/nvtx_filter.h"
#include "record/store/recorder.h"

namespace dramlens::collectors {

struct NvtxPlace {
  bool is_admitted = true;
  Id path = 0;
};

// Where the calling thread is now.
NvtxPlace nvtx_place(const config::NvtxFilter& filter, record::Recorder& recorder);

struct DeclaredBytes {
  std::optional<double> read;
  std::optional<double> written;
};

// What dramlens_expect has said on this thread since the last call.
DeclaredBytes take_declared_bytes();

std::string nvtx_text(int32_t message_type, const nvtxMessageValue_t& message);

}  // namespace dramlens::collectors
