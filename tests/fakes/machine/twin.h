// A twin is a host function that does what the kernel of its name does, for the whole grid at once.
#pragma once

#include <cstring>
#include <functional>
#include <string>
#include <type_traits>
#include <vector>

#include "tests/fakes/machine/sms.h"

namespace fake {

struct Twin {
  struct Parameter {
    size_t offset;
    size_t bytes;
  };

  std::vector<Parameter> parameters;
  size_t argument_bytes = 0;
  // False while the kernel still waits for something. It is then called again later.
  std::function<bool(Sms&, const std::byte* arguments)> run;
};

void add_twin(const std::string& name, Twin twin);
// Null if there is none.
const Twin* find_twin(const std::string& name);

// The function's parameters after the first are the kernel's. One that never waits returns nothing.
template <class Result, class... Arguments>
bool register_twin(const char* name, Result (*function)(Sms&, Arguments...)) {
  Twin twin;
  [[maybe_unused]] const auto lay_out = [&twin](size_t bytes, size_t alignment) {
    const size_t offset = (twin.argument_bytes + alignment - 1) / alignment * alignment;
    twin.parameters.push_back({offset, bytes});
    twin.argument_bytes = offset + bytes;
  };
  (lay_out(sizeof(Arguments), alignof(Arguments)), ...);
  twin.run = [function, layout = twin.parameters](Sms& sms, [[maybe_unused]] const std::byte* packed) {
    const auto call = [&](Arguments... values) {
      [[maybe_unused]] auto parameter = layout.begin();
      (std::memcpy(&values, packed + (parameter++)->offset, sizeof(values)), ...);
      return function(sms, values...);
    };
    if constexpr (std::is_void_v<Result>) {
      call(Arguments{}...);
      return true;
    } else {
      return call(Arguments{}...);
    }
  };
  add_twin(name, std::move(twin));
  return true;
}

}  // namespace fake

#define FAKE_TWIN(name) [[maybe_unused]] const bool name##_is_registered = ::fake::register_twin(#name, name)
