#include "tests/inject/programs/support/cases.h"

#include <cstdio>
#include <cstdlib>
#include <map>
#include <span>
#include <string>

namespace programs {
namespace {

std::map<std::string, void (*)()>& cases() {
  static std::map<std::string, void (*)()> all;
  return all;
}

std::span<char*> numbers;

}  // namespace

bool register_case(const char* name, void (*run)()) {
  return cases().emplace(name, run).second;
}

uint64_t argument(size_t index, uint64_t otherwise) {
  return index < numbers.size() ? std::strtoull(numbers[index], nullptr, 10) : otherwise;
}

}  // namespace programs

int main(int count, char** words) {
  const auto chosen = programs::cases().find(count >= 2 ? words[1] : "");
  if (chosen == programs::cases().end()) {
    std::fputs("usage: cases NAME [NUMBER...], with one of these names\n", stderr);
    for (const auto& [name, run] : programs::cases()) std::fprintf(stderr, "  %s\n", name.c_str());
    return 2;
  }
  programs::numbers = {words + 2, words + count};
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  chosen->second();
}
