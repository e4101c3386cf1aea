// Gathers the facts about this machine.
#pragma once

#include <string>
#include <vector>

#include "doctor/diagnosis.h"

namespace dramlens::doctor {

struct Examination {
  std::vector<int> gpus;  // empty means all
  bool self_test = true;
  bool copies = true;
};

MachineFacts examine_machine(const Examination& examination);

// examine_machine() starts `dramlens doctor PROBE_FLAG WORD...`, which must hand those words to run_probe().
constexpr const char* probe_flag = "--internal-probe";
void run_probe(const std::vector<std::string>& words);

}  // namespace dramlens::doctor
