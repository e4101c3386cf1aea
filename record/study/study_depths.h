// Which shapes get a study. In a small program all do. In a large one, studies go where the bytes are.
#pragma once

#include <map>
#include <unordered_map>
#include <unordered_set>

#include "record/study/counter_source.h"
#include "record/study/work.h"

namespace dramlens::record {

class StudyDepths {
 public:
  // With so many kernels, a program is large.
  static constexpr size_t many_kernels = 24;
  // Padding and seeds make new arguments too. Past so many, they must first show other traffic.
  static constexpr unsigned first_new_arguments = 48;

  explicit StudyDepths(bool studies_all) : m_studies_all(studies_all) {}

  // For each launch that can be studied. Returns why a new shape gets no study for now, or null.
  const char* note_launch(const Work& work);
  // Of one launch, from any first pass.
  void note_reading(Id shape, const Reading& reading);
  // The family that stands for this shape's: its own, or that of a near member of its series.
  // 0 for a shape that cannot be studied.
  Id family_of(Id shape) const { return m_shapes.contains(shape) ? m_shapes.at(shape).family : 0; }
  bool has_reading(Id shape) const;
  bool studies_all() const { return m_studies_all; }
  size_t families() const { return m_families.size(); }

  bool wants(Id shape) const;
  void begin(Id shape);
  void want_again(Id shape);

  // Those that are not worth more than their cold launch, by the run so far.
  std::unordered_set<Id> light_shapes() const;
  void leave_shallow(Id shape) { m_shapes.at(shape).is_studied = false; }
  // Wants the shapes that have turned out to matter, and returns whether there were any.
  bool review(bool is_round_due = false);

 private:
  struct ShapeState {
    Id family = 0;
    uint64_t launches = 0;
    uint64_t readings = 0;
    double traffic = 0;     // of the first reading
    double dram_bytes = 0;  // of all readings
    bool is_wanted = false;
    bool is_studied = false;
  };
  struct Family {
    std::vector<Id> shapes;
    bool is_wanted = false;  // so its next new shape will do
  };
  // Those shapes of a family whose traffic is alike, or not known.
  struct Group {
    std::vector<Id> shapes;
    double traffic = 0;
    double bytes = 0;
    bool is_studied = false;  // or wanted
  };

  Id stand_in_for(const Work& work);
  void add_groups(const Family& family, std::vector<Group>& groups) const;
  std::vector<Group> lightest_first() const;

  bool m_studies_all;
  std::unordered_map<Id, ShapeState> m_shapes;
  std::unordered_map<Id, Family> m_families;
  std::unordered_map<Id, Id> m_stand_ins;                         // for the families of a series that get no study
  std::unordered_map<uint64_t, std::map<uint64_t, Id>> m_series;  // all of their families, by blocks
  unsigned m_new_arguments = 0;
};

}  // namespace dramlens::record
