#pragma once

#include <gmock/gmock.h>

#include <string>

#include "report/import/import.h"
#include "report/import/input_text.h"

namespace dramlens::report {

constexpr const char* dram_read = "dram__bytes_read.sum";
constexpr const char* dram_write = "dram__bytes_write.sum";

inline std::string fixture(const std::string& name) {
  return read_input(DRAMLENS_SOURCE_DIR "/tests/imports/" + name);
}

inline const Series& series_of(const Profile& profile, const std::string& name, size_t measurement = 0) {
  return profile.measurements.at(measurement).counters.at(name);
}

inline double mean_of(const Profile& profile, const std::string& name, size_t measurement = 0) {
  const Series& series = series_of(profile, name, measurement);
  return series.sum / series.count;
}

inline std::string refusal_of(const std::string& text, const ImportOptions& options = {}) {
  try {
    import_profile(text, options);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

inline std::string replaced(std::string text, const std::string& from, const std::string& to) {
  EXPECT_THAT(text, testing::HasSubstr(from));
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

inline auto has_notice(const std::string& id) {
  return testing::Contains(testing::Field(&Notice::id, id));
}

}  // namespace dramlens::report
