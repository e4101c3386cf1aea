#include "report/program/buffer_names.h"

#include <gtest/gtest.h>

#include "tests/unit/report/analysis/synthetic_profile.h"

namespace dramlens::report {
namespace {

TEST(BufferNames, ABufferHasTheTensorsOfLaunchesOfItsOwnSize) {
  SyntheticProfile profile;
  const std::pair<const char*, uint64_t> tensors[] = {
      {"small", 1 << 20}, {"large", 100 << 20}, {"padded", 101 << 20}, {"middling", 10 << 20}};
  for (const auto& [name, bytes] : tensors) {
    const Id id = profile.add_shape({.name = "normalize"});
    profile.allocations.push_back({.id = id, .bytes = bytes, .name = name, .is_pooled = true});
    profile.accesses.push_back({.shape = id, .allocation = id});
    profile.observe(id, Method::replay);
    profile.windows.push_back({.id = id, .observation = id, .name = "the pool"});
  }
  name_buffers(profile, [&](Id id) { return &profile.allocations[id - 1].name; });
  std::vector<std::string> names;
  std::ranges::transform(profile.windows, std::back_inserter(names), &Window::name);
  EXPECT_EQ(names, (std::vector<std::string>{"small", "large or padded", "large or padded", "middling"}));
}

}  // namespace
}  // namespace dramlens::report
