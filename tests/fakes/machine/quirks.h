// How this process's machine differs from the usual one. The variable FAKE_GPU lists quirks, joined by commas.
#pragma once

#include <string>

namespace fake {

enum class Quirk {
  three_gpus,
  pageable_access,
  slow_peer,
  corrupt_peer,
  crashing_peer,
  no_permission,
  unsupported_gpu,
  other_subscriber,
  no_host_counter,
  sample_overflow,
  hidden_cubins,
  hidden_variables,
  older_cupti,
  stub_driver,
  unpatchable,
  slow_memory,
};

bool has(Quirk quirk);

// Processes that name one folder in FAKE_GPU_FOLDER share their GPUs. Empty if this process has GPUs of its own.
std::string machine_folder();

}  // namespace fake
