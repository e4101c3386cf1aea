#include "collectors/cupti/range_counters.h"

#include <utility>

#include <fmt/format.h>

namespace dramlens::collectors {
namespace {

// A reserved range costs 1.4 MB of host memory, and 1.1 ms at the first Start. CUPTI 13.0 keeps twice as many as were
// reserved, so only half are; if a pass comes back short, stop() lowers the capacity.
constexpr size_t ranges_kept_for_each_reserved = 2;

// A pass with counters in every SM takes 200 KB a range, and so gets fewer ranges, but enough for a graph's trial.
constexpr size_t usual_image_bytes = size_t{8} << 20U;
constexpr size_t fewest_ranges = 24;

}  // namespace

RangeCounters::RangeCounters(CUcontext context, CounterPlan& plan, size_t capacity)
    : m_cupti(cupti()), m_context(context), m_plan(plan) {
  enable(capacity);
}

RangeCounters::~RangeCounters() {
  disable();
}

void RangeCounters::enable(size_t capacity) {
  m_capacity = capacity;
  m_reserved = capacity / ranges_kept_for_each_reserved;
  m_configuration = is_wide() && passes() > 1 ? m_plan.wide_configuration() : m_plan.configuration;
  auto params = DRAMLENS_PARAMS(RangeProfiler_Enable);
  params.ctx = m_context;
  check(m_cupti.cuptiRangeProfilerEnable(&params));
  m_object = params.pRangeProfilerObject;
}

void RangeCounters::disable() {
  auto params = DRAMLENS_PARAMS(RangeProfiler_Disable);
  params.pRangeProfilerObject = std::exchange(m_object, nullptr);
  if (params.pRangeProfilerObject != nullptr) m_cupti.cuptiRangeProfilerDisable(&params);
}

// An object's reserve is fixed at its first Start.
void RangeCounters::widen() {
  disable();
  enable(wide);
  m_pass = m_spare_turns = 0;
  m_images = {};
  m_blank.clear();
}

bool RangeCounters::is_part_of_group(size_t pass) const {
  return m_plan.passes[pass].continues || m_plan.passes[pass].is_continued;
}

// An image for this pass's counters alone is a fraction of the size of one for all.
// The object keeps the layout that it was last asked about, and initialises images with that.
size_t RangeCounters::lay_out_image(const CounterPlan::Pass& pass, size_t ranges) {
  auto names = c_strings(pass.names);
  auto size = DRAMLENS_PARAMS(RangeProfiler_GetCounterDataSize);
  size.pRangeProfilerObject = m_object;
  size.pMetricNames = names.data();
  size.numMetrics = names.size();
  size.maxNumOfRanges = ranges;
  size.maxNumRangeTreeNodes = ranges;
  check(m_cupti.cuptiRangeProfilerGetCounterDataSize(&size));
  return size.counterDataSize;
}

void RangeCounters::make_blank(CounterPlan::Pass& pass, Image& image, size_t expected) {
  m_image_capacity = m_capacity;
  if (m_pass != 0 && pass.usual_ranges == 0) {
    pass.usual_ranges = std::clamp(narrow * usual_image_bytes / lay_out_image(pass, narrow), fewest_ranges, narrow);
  }
  if (m_pass != 0) m_image_capacity = std::min(m_capacity, std::max(pass.usual_ranges, expected));
  image.bytes.assign(lay_out_image(pass, m_image_capacity), 0);
  auto params = DRAMLENS_PARAMS(RangeProfiler_CounterDataImage_Initialize);
  params.pRangeProfilerObject = m_object;
  params.counterDataSize = image.bytes.size();
  params.pCounterData = image.bytes.data();
  check(m_cupti.cuptiRangeProfilerCounterDataImageInitialize(&params));
  if (passes() == 1 && m_blank.empty()) m_blank = image.bytes;
}

void RangeCounters::take_spare_turn() {
  m_pass = (m_pass + passes() - 1) % passes();
  m_is_turn_spare = true;
}

void RangeCounters::begin_turn() {
  if (std::exchange(m_is_turn_spare, false)) {
    --m_spare_turns;
    return;
  }
  for (; m_spare_turns != 0; --m_spare_turns) {
    start_with(m_images[m_image]);
    stop_and_decode();
  }
  if (is_wide()) m_spare_turns = m_plan.passes[m_pass].spare_turns;
}

void RangeCounters::start(size_t expected) {
  begin_turn();
  CounterPlan::Pass& pass = m_plan.passes[m_pass];
  Image& image = m_images[m_image];
  if (!pass.continues && !image.blank) make_blank(pass, image, expected);
  start_with(image);
}

// Nothing is read from the image, so the last pass's will do.
void RangeCounters::skip() {
  if (m_images[m_image].bytes.empty() || passes() == 1) return record::CounterSource::skip();
  begin_turn();
  start_with(m_images[m_image]);
  stop();
}

void RangeCounters::start_with(Image& image) {
  image.blank = false;
  auto config = DRAMLENS_PARAMS(RangeProfiler_SetConfig);
  config.pRangeProfilerObject = m_object;
  config.configSize = m_configuration.size();
  config.pConfig = m_configuration.data();
  config.counterDataImageSize = image.bytes.size();
  config.pCounterDataImage = image.bytes.data();
  config.range = CUPTI_UserRange;
  config.replayMode = CUPTI_UserReplay;
  config.maxRangesPerPass = m_reserved;
  config.numNestingLevels = config.minNestingLevel = config.targetNestingLevel = 1;
  check(m_cupti.cuptiRangeProfilerSetConfig(&config));

  auto params = DRAMLENS_PARAMS(RangeProfiler_Start);
  params.pRangeProfilerObject = m_object;
  check(m_cupti.cuptiRangeProfilerStart(&params));
  m_ranges = 0;
}

void RangeCounters::push() {
  const fmt::format_int name(m_ranges++);
  auto params = DRAMLENS_PARAMS(RangeProfiler_PushRange);
  params.pRangeProfilerObject = m_object;
  params.pRangeName = name.c_str();
  check(m_cupti.cuptiRangeProfilerPushRange(&params));
}

void RangeCounters::pop() {
  auto params = DRAMLENS_PARAMS(RangeProfiler_PopRange);
  params.pRangeProfilerObject = m_object;
  check(m_cupti.cuptiRangeProfilerPopRange(&params));
}

void RangeCounters::stop_and_decode() {
  auto params = DRAMLENS_PARAMS(RangeProfiler_Stop);
  params.pRangeProfilerObject = m_object;
  check(m_cupti.cuptiRangeProfilerStop(&params));
  auto decode = DRAMLENS_PARAMS(RangeProfiler_DecodeData);
  decode.pRangeProfilerObject = m_object;
  check(m_cupti.cuptiRangeProfilerDecodeData(&decode));
}

std::function<record::PassResult()> RangeCounters::stop() {
  stop_and_decode();
  Image& image = m_images[m_image];
  auto info = DRAMLENS_PARAMS(RangeProfiler_GetCounterDataInfo);
  info.pCounterDataImage = image.bytes.data();
  info.counterDataImageSize = image.bytes.size();
  check(m_cupti.cuptiRangeProfilerGetCounterDataInfo(&info));
  size_t ranges = std::min(m_ranges, info.numTotalRanges);
  if (ranges < m_ranges && !is_part_of_group(m_pass)) {
    // Past the reserve it is the last ranges that are lost. Otherwise no row can be matched to its range.
    if (ranges < m_reserved) ranges = 0;
    m_capacity = m_reserved;
  }

  const CounterPlan::Pass& pass = m_plan.passes[m_pass];
  m_ranges_of_group = !pass.continues || m_ranges == m_ranges_of_group ? m_ranges : 0;
  ranges = pass.is_continued ? 0 : std::min(ranges, m_ranges_of_group);
  m_pass = (m_pass + 1) % passes();
  if (passes() == 1) m_image = 1 - m_image;
  if (passes() == 1 && !m_images[m_image].bytes.empty()) {
    return [this, &pass, &image, ranges] { return evaluate(pass, image, ranges); };
  }
  return [result = evaluate(pass, image, ranges)] { return result; };
}

record::PassResult RangeCounters::evaluate(const CounterPlan::Pass& pass, Image& image, size_t ranges) {
  record::PassResult result{pass.names, {}};
  auto names = c_strings(result.names);
  for (size_t range = 0; range < ranges; ++range) m_plan.host.evaluate(image.bytes, range, names, result.values);
  if (passes() == 1) {
    image.bytes = m_blank;
    image.blank = true;
  }
  return result;
}

}  // namespace dramlens::collectors
