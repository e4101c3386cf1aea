// Gathers records into a Profile.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "report/import/record.h"

namespace dramlens::report {

class ProfileBuilder {
 public:
  void add(Record record);
  [[nodiscard]] bool empty() const { return m_profile.shapes.empty(); }

  // `flushed` says whether ncu emptied the caches before each launch; nvprof never does.
  Profile finish(bool flushed) &&;

 private:
  const Device& device_of(const Record& record);
  Id shape_of(const Record& record, Id device);
  Measurement& measurement_for(const Record& record, Id shape);
  void note_limits(const Record& record);
  void notice_once(const std::string& id, const std::string& text);
  [[nodiscard]] Tally tally_of(Id shape) const;

  Profile m_profile;
  Source m_source = Source::ncu;
  std::map<std::tuple<std::string, std::string, std::string>, Id> m_devices;
  std::map<std::tuple<Id, std::string, Dim3, Dim3>, Id> m_shapes;
  std::vector<std::vector<size_t>> m_measurements_of_shape;
};

}  // namespace dramlens::report
