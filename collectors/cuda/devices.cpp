#include "collectors/cuda/devices.h"

#include <algorithm>

#include "collectors/cuda/device_facts.h"
#include "collectors/cupti/cupti.h"

namespace dramlens::collectors {

Devices::State& Devices::state(int ordinal) {
  const auto found = m_states.find(ordinal);
  if (found != m_states.end()) return found->second;
  Device device = describe_device(ordinal);
  const bool is_profiled = m_settings.devices.empty() || std::ranges::count(m_settings.devices, ordinal) > 0;
  if (is_profiled) device.id = m_store.recorder.add_device(device);
  return m_states.emplace(ordinal, State{device}).first->second;
}

std::vector<Device> Devices::profiled() const {
  std::vector<Device> devices;
  for (const auto& [ordinal, state] : m_states) {
    if (state.device.id != 0) devices.push_back(state.device);
  }
  return devices;
}

void Devices::give_up(int ordinal, const std::string& notice_id, const std::string& text) {
  state(ordinal).is_given_up = true;
  m_store.recorder.notice(notice_id, text);
}

bool Devices::start_sampling(int ordinal) {
  auto& [device, sampling, is_given_up] = state(ordinal);
  const bool is_first = !sampling;
  try {
    if (is_first) {
      device.chip = chip_name(ordinal);
      m_store.recorder.set_chip(device.id, device.chip);
      sampling = std::make_unique<Sampling>(device, m_settings, m_store.recorder, m_store.start_unix_ns);
      m_store.share_samples(ordinal, sampling->shares());
    }
    sampling->start();
  } catch (const Problem& problem) {
    give_up(ordinal, problem.id, problem.what());
  }
  return is_first;
}

void Devices::stop_sampling(int ordinal) {
  const auto found = m_states.find(ordinal);
  if (found != m_states.end() && found->second.sampling) found->second.sampling->stop();
}

bool Devices::is_sampling() const {
  return std::ranges::any_of(
      m_states, [](const auto& each) { return each.second.sampling && each.second.sampling->is_started(); });
}

void Devices::stop_all_sampling() {
  for (const auto& [ordinal, state] : m_states) stop_sampling(ordinal);
}

}  // namespace dramlens::collectors
