#include "record/study/replays.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/never_destroy.h"

namespace dramlens::record {
namespace {

constexpr const char* does_not_fit = "a snapshot of the program's memory does not fit on the device";

}  // namespace

Replays::Replays(Gpu& gpu, Passes& passes, Recorder& recorder, StudyBudget& budget, Refusal refuse)
    : m_gpu(gpu), m_passes(passes), m_recorder(recorder), m_budget(budget), m_refuse(std::move(refuse)) {}

Replays::RealReader Replays::add(const Work& work, ReplayPlan plan) {
  std::optional<Snapshot> before;
  if (plan.obstacle.empty()) before = Snapshot::take(m_gpu, plan.regions, empty() ? nullptr : &m_waiting.back().before);
  if (!before) {
    m_refuse(work.shape, plan.obstacle.empty() ? does_not_fit : plan.obstacle);
    return {};
  }
  if (empty()) m_waiting_since = Clock::now();
  // Later, the program may have changed more memory than is left to save it in.
  m_is_urgent |= plan.is_urgent || before->bytes() > m_gpu.spare_bytes();
  auto outcome = std::make_shared<Outcome>();
  m_waiting.push_back({work.shape, work.family, std::move(plan.steps), std::move(*before), outcome});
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

void Replays::refuse_latest(const std::string& reason) {
  m_refuse(m_waiting.back().shape, reason);
  m_refused.push_back(std::move(m_waiting.back()));
  m_waiting.pop_back();
  m_is_urgent &= !empty();
}

void Replays::refuse_all(const std::string& reason) {
  while (!empty()) refuse_latest(reason);
}

void Replays::abandon() {
  refuse_all("profiling ended before it could be replayed");
  if (!m_refused.empty()) never_destroy(std::make_shared<std::vector<Waiting>>(std::exchange(m_refused, {})));
}

bool Replays::is_waiting(Id shape) const {
  return std::ranges::count(m_waiting, shape, &Waiting::shape) > 0;
}

bool Replays::keeps_repeating(Id family) const {
  const auto found = m_twins_in_a_row.find(family);
  return found != m_twins_in_a_row.end() && found->second >= 2;
}

std::optional<ReplayStudy> Replays::plan(const Waiting& waiting, ReplayStudy::Effort effort, double& seconds_left) {
  const std::optional<RealLaunch>& real = waiting.outcome->real;
  if (!real) {
    m_refuse(waiting.shape, waiting.outcome->obstacle);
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
    ReplayStudy study(m_gpu, m_passes, m_recorder, waiting.steps, &waiting.before, *real, tried);
    seconds = study.estimated_seconds();
    // No one kernel may use up what later ones need.
    if (seconds > seconds_left / 3) continue;
    seconds_left -= seconds;
    m_studied.emplace(waiting.family, *real);
    return study;
  }
  m_refuse(waiting.shape, fmt::format("replays would take about {:.2g} s, too much of the study budget", seconds));
  return std::nullopt;
}

void Replays::run() {
  if (empty()) return;
  const TimeAccount::Charge charge(m_budget);
  m_passes.stop();
  const Snapshot& latest = m_waiting.back().before;
  const std::optional<Snapshot> present = Snapshot::take(m_gpu, latest.regions(), &latest);
  if (!present) refuse_all(does_not_fit);

  std::deque<ReplayStudy> studies;
  const auto effort = size() <= 3 ? ReplayStudy::Effort::thorough : ReplayStudy::Effort::usual;
  double seconds_left = m_budget.remaining();
  for (const Waiting& waiting : m_waiting) {
    if (auto study = plan(waiting, effort, seconds_left)) studies.push_back(std::move(*study));
  }
  const std::vector<Step> nothing{{.run = [this](const AddressRange*) { m_gpu.run_empty(); }}};
  if (!studies.empty()) {
    ReplayStudy* calibration = nullptr;
    const bool renews_floor =
        effort == ReplayStudy::Effort::thorough && std::ranges::any_of(studies, &ReplayStudy::needs_fresh_floor);
    if (!std::exchange(m_calibrated, true) || renews_floor) {
      calibration = &studies.emplace_back(m_gpu, m_passes, m_recorder, nothing, nullptr, RealLaunch{},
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
    present->restore();
    m_gpu.sweep();
    m_gpu.repin();
    m_gpu.finish();
    if (failure) std::rethrow_exception(failure);
  }
  studies.clear();
  m_waiting.clear();
  m_refused.clear();
  m_is_urgent = false;
}

void Replays::run_passes(std::deque<ReplayStudy>& studies, ReplayStudy* calibration) {
  for (ReplayStudy& study : studies) study.begin();
  const auto anyone_wants = [&studies](size_t pass) {
    return std::ranges::any_of(studies, [pass](const ReplayStudy& study) { return study.has_trials(pass); });
  };
  for (bool more = true; more;) {
    more = false;
    for (size_t turn = 1; turn <= m_passes.count(); ++turn) {
      const size_t pass = turn % m_passes.count();
      if (!anyone_wants(pass)) continue;
      m_passes.stop();
      m_passes.go_to(pass, 1);
      for (ReplayStudy& study : studies) study.run_trials(calibration);
      m_gpu.finish();
      more |= anyone_wants(pass);
    }
  }
}

}  // namespace dramlens::record
