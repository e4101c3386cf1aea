// A Recorder with one synthetic device.
#pragma once

#include <gtest/gtest.h>

#include "record/store/shape_table.h"

namespace dramlens::record {

class Recording : public testing::Test {
 protected:
  Id add_shape(WorkKind kind = WorkKind::kernel) { return recorder.add_shape({.device = device, .kind = kind}); }
  // The first call returns everything.
  Profile changes() { return recorder.take_changes().value(); }

  std::vector<std::string> told;
  Recorder recorder{[this](const std::string& text) { told.push_back(text); }};
  ShapeTable shapes{recorder};
  const Id device = recorder.add_device({.name = "Synthetic GPU"});
  const std::vector<std::string> dram_counters{"dram__bytes_read.sum", "dram__bytes_write.sum"};
};

}  // namespace dramlens::record
