// The GPUs that the program has used, and their sampling. The gate guards it.
#pragma once

#include <map>
#include <memory>

#include "collectors/cupti/sampling.h"
#include "record/store/store.h"

namespace dramlens::collectors {

class Devices {
 public:
  Devices(const config::Settings& settings, record::Store& store) : m_settings(settings), m_store(store) {}

  bool empty() const { return m_states.empty(); }
  // Its id is 0 unless it is profiled. The reference lasts.
  Device& device(int ordinal) { return state(ordinal).device; }
  std::vector<Device> profiled() const;

  // Nothing more is counted or sampled on it.
  void give_up(int ordinal, const std::string& notice_id, const std::string& text);
  bool is_given_up(int ordinal) { return state(ordinal).is_given_up; }

  // Returns whether this was the first time. A failure gives the GPU up.
  bool start_sampling(int ordinal);
  void stop_sampling(int ordinal);
  void stop_all_sampling();
  bool is_sampling() const;

 private:
  struct State {
    Device device;
    std::unique_ptr<Sampling> sampling;
    bool is_given_up = false;
  };

  State& state(int ordinal);

  const config::Settings& m_settings;
  record::Store& m_store;
  std::map<int, State> m_states;
};

}  // namespace dramlens::collectors
