// A value for each counter, in the order of their names. A large job has ten million such pairs and few names, so they
// lie side by side and share the names' text. With a std::map, the allocator takes a third of a report's time.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <string_view>
#include <utility>
#include <vector>

#include "profile/counters.h"

namespace dramlens {

// A shared copy that lasts as long as the process. Any thread may ask.
std::string_view lasting_name(std::string_view name);

template <class T>
class ByCounter {
 public:
  using value_type = std::pair<std::string_view, T>;
  using const_iterator = typename std::vector<value_type>::const_iterator;

  const_iterator begin() const { return m_pairs.begin(); }
  const_iterator end() const { return m_pairs.end(); }
  size_t size() const { return m_pairs.size(); }
  bool empty() const { return m_pairs.empty(); }
  bool operator==(const ByCounter& other) const { return m_pairs == other.m_pairs; }

  // Null if it is absent under both its names.
  const T* find(const Counter& counter) const {
    // Most names differ in length, which is quicker to compare than their long common beginnings.
    const auto found = std::ranges::find_if(m_pairs, [&](const value_type& pair) { return counter.is(pair.first); });
    return found != end() ? &found->second : nullptr;
  }
  const T& at(std::string_view name) const {
    const T* found = find({name});
    if (found == nullptr) throw std::out_of_range("no such counter");
    return *found;
  }
  bool contains(std::string_view name) const { return find({name}) != nullptr; }

  // Adds it if it is absent, which moves the other values.
  T& operator[](std::string_view name) {
    constexpr size_t counters_in_a_pass = 10;
    m_pairs.reserve(counters_in_a_pass);
    const bool is_last = empty() || m_pairs.back().first < name;
    const auto place = is_last ? m_pairs.end() : std::ranges::lower_bound(m_pairs, name, {}, &value_type::first);
    if (!is_last && place->first == name) return place->second;
    return m_pairs.emplace(place, lasting_name(name), T())->second;
  }

  void erase_if(auto&& has_name) {
    std::erase_if(m_pairs, [&](const value_type& pair) { return has_name(pair.first); });
  }

 private:
  std::vector<value_type> m_pairs;
};

}  // namespace dramlens
