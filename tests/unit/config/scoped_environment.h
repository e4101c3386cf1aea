#pragma once

#include <unistd.h>

#include <initializer_list>
#include <string>
#include <vector>

namespace dramlens::config {

// Replaces the whole environment with "NAME=value" entries, so that a test is not affected by the job it runs in.
class ScopedEnvironment {
 public:
  ScopedEnvironment(std::initializer_list<std::string> entries) : m_entries(entries) {
    for (std::string& entry : m_entries) m_pointers.push_back(entry.data());
    m_pointers.push_back(nullptr);
    environ = m_pointers.data();
  }
  ~ScopedEnvironment() { environ = m_before; }
  ScopedEnvironment(const ScopedEnvironment&) = delete;
  ScopedEnvironment& operator=(const ScopedEnvironment&) = delete;

 private:
  char** m_before = environ;
  std::vector<std::string> m_entries;
  std::vector<char*> m_pointers;
};

}  // namespace dramlens::config
