// The checksums of a profile that is being written.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <utility>

namespace dramlens {

class TableSum {
 public:
  void append(uint64_t digest) { m_sum += digest; }
  void replace(uint64_t key, uint64_t digest) { m_sum += digest - std::exchange(m_by_key[key], digest); }
  uint64_t value() const { return m_sum; }

 private:
  uint64_t m_sum = 0;
  std::unordered_map<uint64_t, uint64_t> m_by_key;
};

class TableSums : public std::map<std::string, TableSum> {};

}  // namespace dramlens
