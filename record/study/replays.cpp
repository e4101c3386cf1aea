#include "record/study/replays.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/never_destroy.h"
#include "record/study/study_depths.h"

namespace dramlens::record {
namespace {

constexpr const char* does_not_fit = "a snapshot of the program's memory does not fit on the device";

// For the progress line.
class ReplayProgress {
 public:
  ReplayProgress(Recorder& recorder, size_t kernels, double seconds) : m_recorder(recorder) {
    constexpr double seconds_of_passes = 0.3;
    recorder.set_replaying(kernels, seconds + seconds_of_passes);
  }
  ~ReplayProgress() { m_recorder.set_replaying(0, 0); }
  ReplayProgress(const ReplayProgress&) = delete;
  ReplayProgress& operator=(const ReplayProgress&) = delete;

 private:
  Recorder& m_recorder;
};

}  // namespace

Replays::Replays(Gpu& gpu, Passes& passes, Recorder& recorder, StudyBudget& budget, Listeners listeners)
    : m_gpu(gpu), m_passes(passes), m_recorder(recorder), m_budget(budget), m_listeners(std::move(listeners)) {}

bool Replays::succeeds(MemoryHistory::Outcome outcome) {
  if (outcome == MemoryHistory::Outcome::dormant_changed) {
    (m_history->can_doubt() ? m_doubts_addresses : m_trusts_addresses) = false;
    for (; !empty(); drop(m_waiting.back().shape)) m_listeners.try_again(m_waiting.back().shape);
  }
  // Later, the program may have changed more memory than is left to save it in.
  const bool is_saved = outcome == MemoryHistory::Outcome::saved;
  m_is_urgent |= !empty() && (!is_saved || m_history->awake_bytes() > m_gpu.spare_bytes());
  return is_saved;
}

bool Replays::needs_protection(const Work& work) const {
  return !empty() && !m_is_urgent && m_history->has_dormant() && m_history->touches_dormant(work.addresses());
}

void Replays::protect(const Work& work) {
  const TimeAccount::Charge charge(m_budget);
  succeeds(m_history->wake(work.addresses()));
}

void Replays::begin_history(const ReplayPlan& plan) {
  m_waiting_since = Clock::now();
  m_history.reset();
  // Reading so much takes less time than the flushes of one study.
  const uint64_t little = 16 * m_gpu.device().l2_bytes;
  const bool spares_memory = m_trusts_addresses && !plan.has_joined_regions;
  m_history = std::make_unique<MemoryHistory>(m_gpu, spares_memory ? little : UINT64_MAX);
}

// A wrong doubt loses the waiting launches, and a small program may not make them again. So it doubts only for room.
MemoryHistory::Outcome Replays::mark(const Work& work, const ReplayPlan& plan) {
  const auto attempt = [&](bool doubts) {
    if (empty()) begin_history(plan);
    if (doubts && m_doubts_addresses) m_history->begin_to_doubt(64 * m_gpu.device().l2_bytes);
    return m_history->mark(plan.regions, work.addresses(), plan.steps.size() > 1);
  };
  const bool is_large = ++m_snapshots >= StudyDepths::many_kernels;
  const MemoryHistory::Outcome outcome = attempt(is_large);
  return outcome == MemoryHistory::Outcome::no_room && empty() && !is_large ? attempt(true) : outcome;
}

bool Replays::check_latest() {
  if (empty() || !m_history->has_doubted()) return false;
  succeeds(m_history->check_doubted());
  return true;
}

Replays::RealReader Replays::add(const Work& work, ReplayPlan plan) {
  if (!plan.obstacle.empty()) {
    m_listeners.refuse(work.shape, plan.obstacle);
    return {};
  }
  const bool is_first = empty();
  const MemoryHistory::Outcome saving = mark(work, plan);
  if (saving != MemoryHistory::Outcome::saved) {
    succeeds(saving);
    is_first ? m_listeners.refuse(work.shape, does_not_fit) : m_listeners.try_again(work.shape);
    return {};
  }
  // Windows over all of a huge region would take dozens of runs.
  for (Buffer& buffer : plan.steps.front().buffers) {
    if (m_history->doubts(buffer.range.address))
      buffer.range.bytes = std::min<uint64_t>(buffer.range.bytes, 8 * m_gpu.device().l2_bytes);
  }
  auto outcome = std::make_shared<Outcome>();
  m_waiting.push_back({work.shape, work.family, std::move(plan.steps), m_history->latest(), outcome});
  m_waiting_shapes.insert(work.shape);
  m_is_urgent |= plan.is_urgent;
  succeeds(saving);
  return [outcome](Role role, const Reading& reading) {
    const auto host = reading.bytes(counter::host_access);
    const double written = reading.bytes(counter::dram_write).value_or(0);
    if (role == Role::drain) {
      if (outcome->real) outcome->real->written += written;
    } else if (!host) {
      outcome->obstacle = "this GPU cannot show that it leaves host memory alone";
    } else if (*host > 0) {
      outcome->obstacle = "it touches host memory";
    } else if (reading.bytes(counter::peer_access).value_or(0) > 0) {
      outcome->obstacle = "it touches a peer GPU's memory";
    } else {
      outcome->real = {.traffic = reading.sm_traffic(),
                       .stored = reading.sm_traffic() - reading.bytes(counter::l2_reads).value_or(0),
                       .written = written,
                       .dram_read = reading.bytes(counter::dram_read).value_or(0),
                       .seconds = reading.bytes(counter::duration).value_or(0) / 1e9};
    }
  };
}

void Replays::drop(Id shape) {
  m_waiting_shapes.erase(shape);
  std::erase_if(m_waiting, [shape](const Waiting& each) { return each.shape == shape; });
  m_is_urgent &= !empty();
}

void Replays::refuse_latest(const std::string& reason) {
  m_listeners.refuse(m_waiting.back().shape, reason);
  drop(m_waiting.back().shape);
}

void Replays::free_refused() {
  if (empty()) m_history.reset();
}

void Replays::refuse_all(const std::string& reason) {
  while (!empty()) refuse_latest(reason);
}

void Replays::abandon() {
  refuse_all("profiling ended before it could be replayed");
  if (m_history) never_destroy(std::move(m_history));
}

size_t Replays::kernels() const {
  size_t count = 0;
  for (const Waiting& waiting : m_waiting) count += waiting.steps.size();
  return count;
}

bool Replays::keeps_repeating(Id family) const {
  const auto found = m_twins_in_a_row.find(family);
  return found != m_twins_in_a_row.end() && found->second >= 2;
}

std::optional<ReplayStudy> Replays::plan(const Waiting& waiting, ReplayStudy::Effort effort, double& seconds_left) {
  const std::optional<RealLaunch>& real = waiting.outcome->real;
  if (!real) {
    m_listeners.refuse(waiting.shape, waiting.outcome->obstacle);
    return std::nullopt;
  }
  // Arguments such as a seed differ from launch to launch without changing the traffic.
  for (auto [twin, end] = m_studied.equal_range(waiting.family); twin != end; ++twin) {
    if (is_similar_traffic(twin->second.traffic, real->traffic) &&
        is_similar_reads(twin->second.dram_read, real->dram_read)) {
      ++m_twins_in_a_row[waiting.family];
      return std::nullopt;
    }
  }
  m_twins_in_a_row.erase(waiting.family);
  double seconds = 0;
  for (const auto tried : {effort, ReplayStudy::Effort::lean}) {
    ReplayStudy study(m_gpu, m_passes, m_recorder, waiting.steps, {m_history.get(), waiting.before}, *real, tried);
    seconds = study.estimated_seconds();
    // No one kernel may use up what later ones need.
    if (seconds > seconds_left / 3) continue;
    seconds_left -= seconds;
    m_studied.emplace(waiting.family, *real);
    return study;
  }
  m_listeners.refuse(waiting.shape,
                     fmt::format("replays would take about {:.2g} s, too much of the study budget", seconds));
  return std::nullopt;
}

void Replays::run(ReplayStudy::Effort effort_for_many) {
  if (empty()) return free_refused();
  const TimeAccount::Charge charge(m_budget);
  m_passes.stop();
  if (!succeeds(m_history->mark_present())) refuse_all(does_not_fit);

  std::deque<ReplayStudy> studies;
  const bool has_time = size() <= 3 && effort_for_many != ReplayStudy::Effort::brisk;
  const auto effort = has_time ? ReplayStudy::Effort::thorough : effort_for_many;
  double seconds_left = m_budget.remaining();
  for (const Waiting& waiting : m_waiting) {
    if (auto study = plan(waiting, effort, seconds_left)) studies.push_back(std::move(*study));
  }
  if (!studies.empty()) {
    const ReplayProgress progress(m_recorder, studies.size(), m_budget.remaining() - seconds_left);
    run_studies(studies, effort);
  }
  studies.clear();
  m_waiting.clear();
  m_waiting_shapes.clear();
  m_is_urgent = false;
  m_history.reset();
}

void Replays::run_studies(std::deque<ReplayStudy>& studies, ReplayStudy::Effort effort) {
  const std::vector<Step> nothing{{.run = [this](const AddressRange*) { m_gpu.run_empty(); }}};
  ReplayStudy* calibration = nullptr;
  const bool renews_floor =
      effort == ReplayStudy::Effort::thorough && std::ranges::any_of(studies, &ReplayStudy::needs_fresh_floor);
  if (!std::exchange(m_calibrated, true) || renews_floor) {
    calibration = &studies.emplace_back(m_gpu, m_passes, m_recorder, nothing, Snapshot(), RealLaunch{},
                                        ReplayStudy::Effort::thorough);
  }
  // Whatever goes wrong, the program gets its memory back.
  const ProgramHeld held(m_gpu);
  std::exception_ptr failure;
  m_gpu.pause_timing(true);
  try {
    run_passes(studies, calibration);
  } catch (...) {
    failure = std::current_exception();
  }
  m_gpu.pause_timing(false);
  m_history->restore_present();
  if (!failure && !m_history->is_dormant_unchanged()) {
    m_recorder.notice("replay-strayed",
                      "a replay changed memory that the program's own launch had left alone, and of which there was no "
                      "copy. Do not rely on this run's results; --study-method in-place replays nothing.");
  }
  m_gpu.sweep();
  m_gpu.repin();
  m_gpu.finish();
  if (failure) std::rethrow_exception(failure);
}

void Replays::run_passes(std::deque<ReplayStudy>& studies, ReplayStudy* calibration) {
  for (ReplayStudy& study : studies) study.begin();
  const auto ranges_wanted = [&studies](size_t pass) {
    size_t ranges = 0;
    for (ReplayStudy& study : studies) ranges += study.ranges_wanted(pass);
    return ranges;
  };
  for (bool more = true; more;) {
    more = false;
    for (size_t turn = 1; turn <= m_passes.count(); ++turn) {
      const size_t pass = turn % m_passes.count();
      // What the other passes show may call for more trials in the first.
      if (pass == 0 && m_passes.current() != 0) m_passes.stop();
      if (ranges_wanted(pass) == 0) continue;
      do {
        m_passes.stop();
        m_passes.go_to(pass, 1, ranges_wanted(pass));
        for (ReplayStudy& study : studies) study.run_trials(calibration);
        m_gpu.finish();
      } while (ranges_wanted(pass) != 0 && m_passes.has_spare_turn());
      more |= ranges_wanted(pass) != 0;
    }
  }
}

}  // namespace dramlens::record
