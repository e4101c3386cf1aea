#include "base/never_destroy.h"

#include <mutex>
#include <vector>

namespace dramlens {

void never_destroy(std::shared_ptr<const void> object) {
  static auto& mutex = *new std::mutex();
  static auto& kept = *new std::vector<std::shared_ptr<const void>>();
  const std::lock_guard lock(mutex);
  if (object) kept.push_back(std::move(object));
}

}  // namespace dramlens
