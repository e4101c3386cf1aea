// The rows that patched launches leave in the profile.
#pragma once

#include <map>
#include <memory>

#include "record/patch/log_reading.h"
#include "record/store/recorder.h"

namespace dramlens::record {

// What one launch's log held. An instruction's `line_table` is here only 0 or 1.
struct LaunchLog {
  PatchedLaunch summary;  // without its sums
  std::vector<Target> targets;
  std::vector<Footprint> footprints;
  std::vector<Instruction> instructions;
  std::shared_ptr<const ModuleCode> code;
};

class PatchedLaunches {
 public:
  static constexpr size_t max_instructions = 400'000;
  static constexpr size_t max_line_table_bytes = size_t{64} << 20U;

  explicit PatchedLaunches(Recorder& recorder) : m_recorder(recorder) {}

  // The call gets its observation here.
  void record(Id device, Id shape, PatchedCall call, LaunchLog log);

 private:
  struct Result {
    uint64_t figures = 0;  // their hash
    PatchedLaunch row;
  };

  Id line_table_of(const ModuleCode& code, Profile& rows);

  Recorder& m_recorder;
  std::unordered_map<Id, std::vector<Result>> m_results;  // by shape
  std::map<size_t, Id> m_line_tables;                     // by their hashes
  size_t m_line_table_bytes = 0;
  size_t m_instructions = 0;
};

}  // namespace dramlens::record
