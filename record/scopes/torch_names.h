// Learns the names of modules and tensors from the root modules and optimizers that turn up in frames.
#pragma once

#include <mutex>
#include <unordered_set>

#include "record/program/tensor_map.h"

namespace dramlens::record {

// Any thread may call that does not hold the GIL or the gate.
class TorchNames {
 public:
  TorchNames(Recorder& recorder, TensorMap& tensors) : m_recorder(recorder), m_tensors(tensors) {}

  // True once there is nothing more to ask about it.
  bool learn_module(const void* module);
  // Its state and its gradients come and go, so each call asks again, up to a limit.
  void learn_optimizer(const void* optimizer);

 private:
  bool learn(const void* object, unsigned& questions_left);
  void take_row(const std::string& row);

  Recorder& m_recorder;
  TensorMap& m_tensors;
  std::mutex m_mutex;
  std::unordered_set<uint64_t> m_named_modules;
  unsigned m_module_questions_left = 256;
  unsigned m_optimizer_questions_left = 96;
  unsigned m_failures = 0;
};

}  // namespace dramlens::record
