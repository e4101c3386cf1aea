#include "profile/by_counter.h"

#include <array>
#include <atomic>
#include <string>

namespace dramlens {
namespace {

struct Name {
  std::string text;
  const Name* next;
};

// A hash table that only grows, so it needs no lock; threads that read profiles would queue at one. It is never freed,
// because the library writes its last rows as the process exits.
std::array<std::atomic<const Name*>, 1024> chains;

}  // namespace

std::string_view lasting_name(std::string_view name) {
  std::atomic<const Name*>& chain = chains[std::hash<std::string_view>()(name) % chains.size()];
  for (const Name* known = chain; known != nullptr; known = known->next) {
    if (known->text == name) return known->text;
  }
  // Two threads may both add a name, which does no harm.
  auto* added = new Name{std::string(name), chain};
  while (!chain.compare_exchange_weak(added->next, added)) {
  }
  return added->text;
}

}  // namespace dramlens
