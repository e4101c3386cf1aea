#include "record/study/calibration.h"

#include <thread>

namespace dramlens::record {
namespace {

constexpr size_t repeats = 11;

class Calibration {
 public:
  Calibration(Gpu& gpu, Passes& passes, Recorder& recorder, Method method)
      : m_gpu(gpu),
        m_passes(passes),
        m_recorder(recorder),
        m_observation(recorder.add_observation({.device = gpu.device().id, .method = method})) {
    passes.go_to(0, 2 * repeats + 2);
  }

  template <class Run>
  void measure(Role role, Run&& run) {
    m_passes.push();
    run();
    if (role != Role::drain) m_gpu.finish();
    m_passes.pop([&recorder = m_recorder, observation = m_observation, role](const Reading& reading) {
      recorder.measure(observation, role, 0, reading);
    });
    m_gpu.finish();
  }

 private:
  Gpu& m_gpu;
  Passes& m_passes;
  Recorder& m_recorder;
  Id m_observation;
};

}  // namespace

void calibrate_live(Gpu& gpu, Passes& passes, Recorder& recorder) {
  Calibration calibration(gpu, passes, recorder, Method::live);
  for (size_t i = 0; i < repeats; ++i) calibration.measure(Role::live, [&] { gpu.run_empty(); });
  for (size_t i = 0; i < 5; ++i) {
    calibration.measure(Role::idle, [] { std::this_thread::sleep_for(std::chrono::milliseconds(1)); });
  }
}

void calibrate_in_place(Gpu& gpu, Passes& passes, Recorder& recorder) {
  Calibration calibration(gpu, passes, recorder, Method::in_place);
  for (size_t i = 0; i < repeats; ++i) {
    gpu.sweep();
    gpu.finish();
    calibration.measure(Role::cold, [&] { gpu.run_empty(); });
    calibration.measure(Role::drain, [&] { gpu.sweep(); });
  }
}

}  // namespace dramlens::record
