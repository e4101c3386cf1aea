#include "tests/fakes/machine/twin.h"

#include <map>

namespace fake {
namespace {

std::map<std::string, Twin>& twins() {
  static auto& all = *new std::map<std::string, Twin>();
  return all;
}

}  // namespace

void add_twin(const std::string& name, Twin twin) {
  twins().emplace(name, std::move(twin));
}

const Twin* find_twin(const std::string& name) {
  const auto found = twins().find(name);
  return found != twins().end() ? &found->second : nullptr;
}

}  // namespace fake
