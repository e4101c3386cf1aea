#include "tests/fakes/machine/quirks.h"

#include <algorithm>
#include <bitset>
#include <sstream>
#include <string_view>

#include "tests/fakes/machine/failure.h"

namespace fake {
namespace {

struct Spelling {
  std::string_view word;
  Quirk quirk;
};

constexpr Spelling spellings[] = {
    {"three-gpus", Quirk::three_gpus},
    {"pageable-access", Quirk::pageable_access},
    {"slow-peer", Quirk::slow_peer},
    {"corrupt-peer", Quirk::corrupt_peer},
    {"crashing-peer", Quirk::crashing_peer},
    {"no-permission", Quirk::no_permission},
    {"unsupported-gpu", Quirk::unsupported_gpu},
    {"other-subscriber", Quirk::other_subscriber},
    {"no-host-counter", Quirk::no_host_counter},
    {"sample-overflow", Quirk::sample_overflow},
    {"hidden-cubins", Quirk::hidden_cubins},
    {"hidden-variables", Quirk::hidden_variables},
    {"older-cupti", Quirk::older_cupti},
    {"stub-driver", Quirk::stub_driver},
    {"unpatchable", Quirk::unpatchable},
    {"slow-memory", Quirk::slow_memory},
};

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

auto read_quirks() {
  std::bitset<std::size(spellings)> chosen;
  std::istringstream list(variable("FAKE_GPU"));
  for (std::string word; std::getline(list, word, ',');) {
    const Spelling* found = std::ranges::find(spellings, word, &Spelling::word);
    if (found == std::end(spellings)) fail("FAKE_GPU names the unknown quirk '" + word + "'");
    chosen.set(static_cast<size_t>(found->quirk));
  }
  return chosen;
}

}  // namespace

bool has(Quirk quirk) {
  static const auto chosen = read_quirks();
  return chosen.test(static_cast<size_t>(quirk));
}

std::string machine_folder() {
  return variable("FAKE_GPU_FOLDER");
}

}  // namespace fake
