// Which allocations are the same tensor to the programmer, and what to call it.
#pragma once

#include "report/program/places.h"

namespace dramlens::report {

class TensorTable {
 public:
  // For each allocation, by id, its tensor's index. Nothing for one that no access is to, or that is a whole pool.
  std::vector<std::optional<uint32_t>> add(const Profile& profile, ProcessPlaces& places, const PlaceTable& table);

  const TensorRow& operator[](uint32_t index) const { return m_rows.at(index); }
  // With names that differ.
  std::vector<TensorRow> finish(const PlaceTable& table);

 private:
  // A name, or else a place and the number among its allocations that exist together.
  using Key = std::tuple<std::string, uint32_t, unsigned>;

  uint32_t find(const Key& key, TensorRow row);

  std::vector<TensorRow> m_rows;
  std::map<Key, uint32_t> m_indexes;
};

}  // namespace dramlens::report
