// What the hooks have learnt of the program as a whole. The gate guards it.
#pragma once

#include <map>
#include <string>

#include "record/program/left_out.h"
#include "record/program/memory_map.h"
#include "record/program/program_threads.h"

namespace dramlens::record {

struct ProgramState {
  MemoryMap memory;
  ProgramThreads threads;
  LeftOut left_out;
  std::string replay_hazard;                      // once set, nothing is replayed any more
  unsigned captures = 0;                          // under way
  std::map<int, unsigned> primary_context_users;  // by device
  std::map<int, unsigned> contexts;               // that exist, by device
  unsigned context_changes = 0;                   // calls under way that make or destroy one
  unsigned surfaces = 0;
  bool has_textures = false;
  bool has_stream_windows = false;
  bool came_late = false;  // after the program had begun to use CUDA, and perhaps for a moment only

  // Even a query can spoil a capture, and CUPTI crashes if it counts while a context is being made.
  bool is_off_limits() const { return captures != 0 || context_changes != 0; }
  void add_hazard(const std::string& reason) {
    if (replay_hazard.empty()) replay_hazard = reason;
  }
};

}  // namespace dramlens::record
