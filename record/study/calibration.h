// What the counters show when the program does nothing. Each needs an idle GPU and the first pass.
#pragma once

#include "record/store/recorder.h"
#include "record/study/passes.h"

namespace dramlens::record {

// Leaves the cache as it is. Also measures the background traffic of an idle GPU.
void calibrate_live(Gpu& gpu, Passes& passes, Recorder& recorder);

// A flush, an empty kernel and a drain, with the host waiting in between as it does around the program's launches.
void calibrate_in_place(Gpu& gpu, Passes& passes, Recorder& recorder);

}  // namespace dramlens::record
