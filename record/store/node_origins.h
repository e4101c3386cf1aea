// Where each graph node was captured, and what its arguments pointed to then. Any thread may call.
#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "profile/profile.h"

namespace dramlens::record {

struct NodeOrigin {
  Id scope = 0;
  std::vector<Access> accesses;
};

// By the ids that CUPTI gives to nodes.
class NodeOrigins {
 public:
  void set(uint64_t node, std::shared_ptr<const NodeOrigin> origin) {
    const std::lock_guard lock(m_mutex);
    if (origin) keep(node, std::move(origin));
  }

  // Null if it is not known.
  std::shared_ptr<const NodeOrigin> find(uint64_t node) {
    const std::lock_guard lock(m_mutex);
    if (const auto recent = m_recent.find(node); recent != m_recent.end()) return recent->second;
    const auto older = m_older.extract(node);
    if (!older) return nullptr;
    keep(node, older.mapped());
    return older.mapped();
  }

 private:
  // A node's records may come after its end, so nodes are forgotten only once they have long been out of use.
  static constexpr size_t generation = 250'000;

  void keep(uint64_t node, std::shared_ptr<const NodeOrigin> origin) {
    if (m_recent.size() == generation) m_older = std::exchange(m_recent, {});
    m_recent[node] = std::move(origin);
  }

  std::mutex m_mutex;
  std::unordered_map<uint64_t, std::shared_ptr<const NodeOrigin>> m_recent;
  std::unordered_map<uint64_t, std::shared_ptr<const NodeOrigin>> m_older;
};

}  // namespace dramlens::record
