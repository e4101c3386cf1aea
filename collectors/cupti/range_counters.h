// A context's counters through CUPTI's Range Profiler: user ranges, user replay.
#pragma once

#include <algorithm>
#include <array>

#include "collectors/cupti/counter_plan.h"
#include "record/study/counter_source.h"

namespace dramlens::collectors {

class RangeCounters final : public record::CounterSource {
 public:
  // Ranges in a pass. More make Start and Stop rarer, but each takes 0.7 MB of host memory and 0.6 ms to set up.
  static constexpr size_t narrow = 96;
  static constexpr size_t wide = 1024;

  RangeCounters(CUcontext context, CounterPlan& plan, size_t capacity);
  ~RangeCounters() override;
  RangeCounters(const RangeCounters&) = delete;
  RangeCounters& operator=(const RangeCounters&) = delete;

  size_t passes() const override { return m_plan.passes.size(); }
  const MetricNames& counters(size_t pass) const override { return m_plan.passes[pass].names; }
  bool is_part_of_group(size_t pass) const override;
  size_t capacity() const override { return std::min(m_capacity, m_image_capacity); }
  void widen() override;
  bool is_wide() const override { return m_reserved > narrow; }
  bool has_spare_turn() const override { return m_spare_turns != 0; }
  void take_spare_turn() override;
  void start(size_t expected) override;
  void skip() override;
  void push() override;
  void pop() override;
  std::function<record::PassResult()> stop() override;

 private:
  struct Image {
    std::vector<uint8_t> bytes;
    bool blank = false;
  };

  void enable(size_t capacity);
  void disable();
  size_t lay_out_image(const CounterPlan::Pass& pass, size_t ranges);
  void make_blank(CounterPlan::Pass& pass, Image& image, size_t expected);
  void begin_turn();
  void start_with(Image& image);
  void stop_and_decode();
  record::PassResult evaluate(const CounterPlan::Pass& pass, Image& image, size_t ranges);

  const Cupti& m_cupti;
  CUcontext m_context;
  CounterPlan& m_plan;
  CUpti_RangeProfiler_Object* m_object = nullptr;
  std::vector<uint8_t> m_configuration;
  size_t m_reserved = 0;
  size_t m_capacity = 0;
  size_t m_image_capacity = SIZE_MAX;
  size_t m_pass = 0;
  size_t m_spare_turns = 0;  // that the running or the last pass has left
  bool m_is_turn_spare = false;
  size_t m_ranges = 0;
  size_t m_ranges_of_group = 0;   // 0 unless all its passes so far held this many
  std::array<Image, 2> m_images;  // one fills while the other is evaluated
  size_t m_image = 0;
  std::vector<uint8_t> m_blank;  // with a single pass: copying it is work for the other thread
};

}  // namespace dramlens::collectors
