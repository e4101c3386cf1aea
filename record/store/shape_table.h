// Gives each kind of launch its Shape. Any thread may call.
#pragma once

#include <mutex>
#include <unordered_map>

#include "record/store/hash.h"
#include "record/store/recorder.h"

namespace dramlens::record {

// Hashes, each finer than the one before.
struct ShapeKey {
  uint64_t code = 0;
  uint64_t geometry = 0;
  uint64_t arguments = 0;
};

struct ShapeIds {
  Id shape = 0;
  Id family = 0;  // the first shape with this code and geometry
};

class ShapeTable {
 public:
  // Seeds and step counters make arguments that never repeat, and dynamic sizes do the same to geometries. Past
  // these limits, further ones share a shape.
  static constexpr unsigned max_in_family = 16;
  static constexpr size_t max_shapes = 50'000;

  explicit ShapeTable(Recorder& recorder) : m_recorder(recorder) {}

  // `describe` returns the Shape, and is called only for a new one.
  template <class Describe>
  ShapeIds find(ShapeKey key, Describe&& describe) {
    const std::lock_guard lock(m_mutex);
    if (const auto known = m_shapes.find(shape_hash(key)); known != m_shapes.end()) return known->second;
    const bool has_room = m_shapes.size() < max_shapes;
    const bool keeps_geometry = has_room || m_families.contains(family_hash(key));
    if (!keeps_geometry) key.geometry = 0;
    Family& family = m_families[family_hash(key)];
    auto found = m_shapes.find(shape_hash(key));
    const bool keeps_arguments = has_room && family.members < max_in_family;
    if (found == m_shapes.end() && !keeps_arguments) {
      key.arguments = 0;
      found = m_shapes.find(shape_hash(key));
    }
    if (found != m_shapes.end()) return found->second;

    Shape shape = describe();
    shape.arguments = key.arguments;
    if (!keeps_arguments) shape.copy_bytes = 0;
    if (!keeps_geometry) shape.grid = shape.block = {};
    const Id id = m_recorder.add_shape(shape);
    if (family.members++ == 0) family.first = id;
    return m_shapes[shape_hash(key)] = {id, family.first};
  }

 private:
  struct Family {
    Id first = 0;
    unsigned members = 0;
  };

  static uint64_t family_hash(const ShapeKey& key) { return Hash().add(key.code).add(key.geometry).value; }
  static uint64_t shape_hash(const ShapeKey& key) { return Hash().add(family_hash(key)).add(key.arguments).value; }

  Recorder& m_recorder;
  std::mutex m_mutex;
  std::unordered_map<uint64_t, Family> m_families;
  std::unordered_map<uint64_t, ShapeIds> m_shapes;
};

}  // namespace dramlens::record
