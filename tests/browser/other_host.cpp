// Preloaded, it gives a process the host name in FAKE_HOST, so that one machine can stand for several.
#include <cstdio>
#include <cstdlib>

extern "C" __attribute__((visibility("default"))) int gethostname(char* name, size_t length) {
  const char* host = std::getenv("FAKE_HOST");  // NOLINT(concurrency-mt-unsafe)
  return host != nullptr && std::snprintf(name, length, "%s", host) > 0 ? 0 : -1;
}
