// The rows of one table, and which of them the file does not have yet.
#pragma once

#include <deque>
#include <type_traits>
#include <vector>

#include "profile/profile.h"

namespace dramlens::record {

template <class Row>
concept Numbered = std::is_same_v<decltype(Row::id), Id>;

template <class Row>
class Rows {
 public:
  // Returns the row's number, from 1.
  Id add(Row row) {
    const auto id = static_cast<Id>(m_rows.size() + 1);
    if constexpr (Numbered<Row>) row.id = id;
    m_rows.push_back({std::move(row), false});
    change(id);
    return id;
  }

  Row& change(Id id) {
    Entry& entry = m_rows.at(id - 1);
    if (!entry.changed) m_changed.push_back(id);
    entry.changed = true;
    return entry.row;
  }

  const Row& operator[](Id id) const { return m_rows.at(id - 1).row; }
  size_t size() const { return m_rows.size(); }

  // True if there were any.
  bool move_changes_to(std::vector<Row>& changes) {
    for (const Id id : m_changed) {
      m_rows[id - 1].changed = false;
      changes.push_back(m_rows[id - 1].row);
    }
    m_changed.clear();
    return !changes.empty();
  }

 private:
  struct Entry {
    Row row;
    bool changed;
  };

  std::deque<Entry> m_rows;
  std::vector<Id> m_changed;
};

}  // namespace dramlens::record
