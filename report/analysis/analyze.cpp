#include "report/analysis/analyze.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <numeric>
#include <set>
#include <utility>

#include "profile/profile_file.h"
#include "report/analysis/bounds.h"
#include "report/analysis/compiled_variants.h"
#include "report/analysis/distinct_processes.h"
#include "report/analysis/entry.h"
#include "report/analysis/gpu_models.h"
#include "report/analysis/graph_shares.h"
#include "report/analysis/job_summary.h"
#include "report/analysis/read_ahead.h"
#include "report/analysis/run_timeline.h"
#include "report/analysis/run_totals.h"
#include "report/analysis/series.h"
#include "report/analysis/variants.h"
#include "report/analysis/verdict.h"
#include "report/findings/findings.h"
#include "report/lines/estimates.h"
#include "report/lines/kernel_sources.h"
#include "report/lines/line_findings.h"
#include "report/lines/patched_catalog.h"
#include "report/lines/patched_shapes.h"
#include "report/program/program_builder.h"
#include "report/symbols/call_sites.h"

namespace dramlens::report {
namespace {

constexpr size_t no_entry = SIZE_MAX;

// Launches can share an entry only if all of this is equal.
struct FamilyKey {
  size_t gpu_model = 0;
  WorkKind kind = WorkKind::kernel;
  std::string name;
  std::string graph;
  Dim3 grid{};
  Dim3 block{};
  uint32_t shared_bytes = 0;
  uint64_t copy_bytes = 0;
  uint64_t persisting_window_bytes = 0;
  std::optional<double> expected_read;
  std::optional<double> expected_write;

  auto operator<=>(const FamilyKey&) const = default;
};

FamilyKey family_key(const Evidence& evidence, size_t gpu_model) {
  const Shape& shape = evidence.shape;
  return {gpu_model,           shape.kind,         shape.name,       evidence.graph_name,           shape.grid,
          shape.block,         shape.shared_bytes, shape.copy_bytes, shape.persisting_window_bytes, shape.expected_read,
          shape.expected_write};
}

struct JoinedRun {
  std::vector<ProcessReport> processes;
  std::filesystem::path folder;
};

bool hides_sources(const std::vector<ProcessReport>& processes) {
  return std::ranges::any_of(processes, [](const ProcessReport& each) {
    return each.process.settings.find("--source off") != std::string::npos;
  });
}

// Merges like launches of all processes into entries, and holds no profile longer than it takes to add it.
class ReportBuilder {
 public:
  ReportBuilder(const AnalysisOptions& options, std::filesystem::path run_folder)
      : m_options(options), m_run_folder(std::move(run_folder)) {}

  void add(Profile& profile, const std::vector<NativeFrame>& native_frames);
  // Before the first `add`: takes the lines and footprints of another run, and none of its launches.
  void join(ReportBuilder instrumented);
  void add_unreadable(const std::string& cause);
  void add_notice(const Notice& notice);
  bool empty() const { return m_report.processes.empty(); }
  Report finish();

 private:
  struct Entry {
    Evidence evidence;
    std::vector<RankShare> ranks;
    size_t family = 0;  // numbered as they came
    size_t place = 0;   // in the report's kernels, followed by its transfers
  };

  bool prepare(Evidence& evidence) const;
  size_t add_variant(Evidence evidence, const KernelReport& figures, ProgramBuilder::Process& program);
  void weigh_nodes();
  std::vector<size_t> place_entries();
  void sort_transfers();
  void collect_findings();
  void add_program();
  void add_kernel_texts();

  const AnalysisOptions& m_options;
  std::filesystem::path m_run_folder;  // empty unless all profiles are files in one
  Report m_report;
  std::deque<Entry> m_entries;
  std::map<FamilyKey, std::vector<size_t>> m_families;
  std::set<std::string> m_notice_texts;
  RunTimeline m_timeline;
  ProgramBuilder m_program;
  PatchedCatalog m_patched;
  std::optional<JoinedRun> m_joined;
};

void ReportBuilder::join(ReportBuilder instrumented) {
  for (const Notice& notice : instrumented.m_report.notices) add_notice(notice);
  m_report.complete &= instrumented.m_report.complete;
  if (instrumented.empty()) return;
  m_patched = std::move(instrumented.m_patched);
  m_joined = JoinedRun{std::move(instrumented.m_report.processes), instrumented.m_run_folder};
}

// False if the options leave it out.
bool ReportBuilder::prepare(Evidence& evidence) const {
  Shape& shape = evidence.shape;
  if (m_options.keep_kernel && (is_transfer(shape.kind) || !m_options.keep_kernel(shape.name))) return false;
  if (!m_options.expectations || is_transfer(shape.kind)) return true;
  const Expectation expectation = m_options.expectations(shape.name);
  if (expectation.read) shape.expected_read = expectation.read;
  if (expectation.write) shape.expected_write = expectation.write;
  return true;
}

size_t ReportBuilder::add_variant(Evidence evidence, const KernelReport& figures, ProgramBuilder::Process& program) {
  const Shape& shape = evidence.shape;
  const size_t gpu_model = find_or_add_model(m_report.gpu_models, evidence.device);
  std::vector<size_t>& family = m_families[family_key(evidence, gpu_model)];
  const size_t family_number = family.empty() ? m_families.size() - 1 : m_entries[family.front()].family;
  const auto alike = std::ranges::find_if(
      family, [&](size_t index) { return is_transfer(shape.kind) || m_entries[index].evidence.is_like(evidence); });
  const size_t index = alike != family.end() ? *alike : family.emplace_back(m_entries.size());
  program.note_variant(evidence, figures, family_number, index);
  const bool is_studied = evidence.study.has_value();
  const bool has_ledger = is_studied && evidence.study->method != Method::patched;
  if (index == m_entries.size()) {
    m_entries.push_back({std::move(evidence), {}, family_number});
  } else {
    m_entries[index].evidence.add(std::move(evidence));
  }

  std::vector<RankShare>& ranks = m_entries[index].ranks;
  const size_t process = m_report.processes.size() - 1;
  if (ranks.empty() || ranks.back().process != process)
    ranks.push_back({process, m_report.processes.back().process.rank});
  RankShare& share = ranks.back();
  share.launches += figures.launches;
  share.total_ns += figures.total_ns;
  if (share.has_ledger || (share.dram_read && !is_studied)) return index;
  share.has_ledger = has_ledger;
  share.dram_read = (is_studied ? figures.cold : figures.live).dram_read.value;
  share.dram_write = (is_studied ? figures.cold : figures.live).dram_write.value;
  if (share.dram_write) *share.dram_write += figures.deferred_write.value.value_or(0);
  return index;
}

void ReportBuilder::add(Profile& profile, const std::vector<NativeFrame>& native_frames) {
  ProgramBuilder::Process program(m_program, profile, native_frames);
  m_report.processes.push_back({profile.process, profile.devices});
  for (const Notice& notice : profile.notices) add_notice(notice);
  for (const Device& device : profile.devices) find_or_add_model(m_report.gpu_models, device);
  const Readings readings(profile);
  if (const auto rate = readings.background_rate(); rate > m_report.background_bytes_per_second.value) {
    m_report.background_bytes_per_second = {.value = rate, .basis = Basis::derived};
  }

  const std::vector<std::shared_ptr<const Patched>> patched = patched_shapes(profile);
  for (const Shape& shape : profile.shapes) {
    if (patched[shape.id]) m_patched.add(shape, patched[shape.id]);
  }

  std::vector<size_t> entry_of_shape(profile.shapes.size() + 1, no_entry);
  std::vector<RunTimeline::LaunchBytes> bytes(profile.shapes.size() + 1);
  for (std::vector<Evidence>& variants : gather_variants(profile, readings)) {
    uint64_t launches = 0;
    for (const Evidence& variant : variants) launches += variant.launches;
    for (Evidence& variant : variants) {
      if (!prepare(variant)) continue;
      const Shape& shape = profile.shapes[variant.shape.id - 1];
      variant.patched = m_joined || shape.graph != 0 ? m_patched.find(shape, variant) : patched[shape.id];
      if (variant.mode == "instrument") estimate_traffic(variant);
      KernelReport figures = measure_entry(variant);
      withhold_impossible_totals(figures, variant.device, variants.size() == 1);
      if (bytes[shape.graph].read + bytes[shape.graph].written == 0) {
        bytes[shape.id].read += figures.total_read.value.value_or(0) / static_cast<double>(launches);
        bytes[shape.id].written += figures.total_write.value.value_or(0) / static_cast<double>(launches);
      }
      entry_of_shape[shape.id] = add_variant(std::move(variant), figures, program);
    }
  }
  program.finish();
  m_timeline.add(profile, bytes, !m_options.keep_kernel);
  for (const Launch& launch : profile.launches) {
    if (!m_options.keep_events || entry_of_shape[launch.shape] == no_entry) continue;
    m_report.events.push_back({static_cast<uint32_t>(entry_of_shape[launch.shape]),
                               static_cast<uint32_t>(m_report.processes.size() - 1), launch.stream, launch.start_ns,
                               launch.duration_ns, program.place_of(launch)});
  }
}

void ReportBuilder::add_notice(const Notice& notice) {
  if (m_notice_texts.insert(notice.text).second) m_report.notices.push_back(notice);
}

void ReportBuilder::add_unreadable(const std::string& cause) {
  m_report.complete = false;
  add_notice({"damaged-profile", cause + ". The report goes without it."});
}

void ReportBuilder::weigh_nodes() {
  std::map<size_t, std::vector<Evidence*>> by_model;
  for (const auto& [key, family] : m_families) {
    if (key.kind != WorkKind::graph && key.graph.empty()) continue;
    for (const size_t index : family) by_model[key.gpu_model].push_back(&m_entries[index].evidence);
  }
  for (const auto& [model, evidence] : by_model) note_shares_in_graphs(evidence);
}

// Returns where each entry went in Report::kernels.
std::vector<size_t> ReportBuilder::place_entries() {
  std::vector<KernelReport> explained;
  explained.reserve(m_entries.size());
  for (Entry& entry : m_entries) {
    const Evidence& evidence = entry.evidence;
    const bool was_counted = evidence.mode != "instrument";
    explained.push_back(was_counted ? explain_entry(evidence) : explain_estimated_entry(evidence));
    if (evidence.patched) add_patched(explained.back(), *evidence.patched, was_counted);
    if (!m_joined) suggest_instrumenting(explained.back(), m_report.processes[entry.ranks.front().process].process);
    mark_outliers(entry.ranks);
    explained.back().ranks = std::move(entry.ranks);
    entry.evidence.study.reset();
  }
  for (auto& [key, family] : m_families) {
    for (const size_t index : family) explained[index].gpu_model = key.gpu_model;
    const auto size = [&](size_t index) {
      return explained[index].total_bytes() / static_cast<double>(explained[index].launches);
    };
    std::ranges::stable_sort(family, {}, size);
    for (size_t i = 0; i < family.size() && family.size() > 1; ++i) {
      explained[family[i]].variant = fmt::format("{} of {}", i + 1, family.size());
    }
  }
  // A node's totals are held to the peak only once they are a share of its graph's.
  const auto hold_to_peak = [&](bool of_nodes) {
    for (size_t index = 0; index < explained.size(); ++index) {
      KernelReport& entry = explained[index];
      if (entry.graph.empty() != of_nodes)
        withhold_impossible_totals(entry, m_entries[index].evidence.device, entry.variant.empty());
    }
  };
  hold_to_peak(false);
  fit_nodes_into_graphs(explained);
  hold_to_peak(true);
  std::vector<const Evidence*> evidence;
  evidence.reserve(m_entries.size());
  for (const Entry& entry : m_entries) evidence.push_back(&entry.evidence);
  label_compiled_variants(explained, evidence);
  std::vector<size_t> order(explained.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t index) {
    return std::tuple(!explained[index].is_autotuners_trial, explained[index].total_bytes(), explained[index].total_ns);
  });
  std::vector<size_t> places(explained.size(), no_entry);
  for (const size_t index : order) {
    const bool is_kernel = !is_transfer(explained[index].kind);
    if (is_kernel) places[index] = m_report.kernels.size();
    m_entries[index].place = (is_kernel ? m_report.kernels : m_report.transfers).size();
    (is_kernel ? m_report.kernels : m_report.transfers).push_back(std::move(explained[index]));
  }
  return places;
}

// By their own bytes, now that others' write-backs have been set apart.
void ReportBuilder::sort_transfers() {
  std::vector<KernelReport> unsorted = std::exchange(m_report.transfers, {});
  std::vector<Entry*> entries(unsorted.size());
  for (Entry& entry : m_entries) {
    if (is_transfer(entry.evidence.shape.kind)) entries[entry.place] = &entry;
  }
  std::ranges::stable_sort(entries, std::greater(),
                           [&](const Entry* entry) { return unsorted[entry->place].total_bytes(); });
  for (Entry* entry : entries) {
    m_report.transfers.push_back(std::move(unsorted[entry->place]));
    entry->place = m_report.kernels.size() + m_report.transfers.size() - 1;
  }
}

void ReportBuilder::collect_findings() {
  hold_deferred_writes_to_run(m_report);
  m_report.findings = find_in_run(m_report);
  for (size_t index = 0; index < m_report.kernels.size(); ++index) {
    for (Finding& finding : m_report.kernels[index].findings) {
      finding.kernel = index;
      m_report.findings.push_back(finding);
    }
  }
  rank_findings(m_report.findings);
}

void ReportBuilder::add_program() {
  std::vector<Family> families(m_families.size());
  for (const Entry& entry : m_entries) families[entry.family].push_back(entry.place);
  const bool has_sources = m_options.with_sources && !hides_sources(m_report.processes);
  m_report.program = m_program.finish(families, m_report, has_sources ? std::optional(m_run_folder) : std::nullopt);
}

void ReportBuilder::add_kernel_texts() {
  if (m_joined && std::ranges::none_of(m_report.kernels, [](const auto& each) { return each.patched.has_value(); })) {
    add_notice({"nothing-joined",
                "no patched launch of the instrumented run is like a launch of the counted one, so the report has no "
                "lines. Give both runs the same command and input."});
  }
  const std::vector<ProcessReport>& processes = m_joined ? m_joined->processes : m_report.processes;
  if (!m_options.with_sources || hides_sources(processes) || hides_sources(m_report.processes)) return;
  int64_t start_unix_ns = INT64_MAX;
  for (const ProcessReport& each : processes) start_unix_ns = std::min(start_unix_ns, each.process.start_unix_ns);
  add_kernel_sources(m_report.kernels, start_unix_ns, m_joined ? m_joined->folder : m_run_folder);
}

Report ReportBuilder::finish() {
  int64_t start_unix_ns = INT64_MAX;
  for (const auto& [process, devices] : m_report.processes)
    start_unix_ns = std::min(start_unix_ns, process.start_unix_ns);
  m_report.timeline = m_timeline.finish(start_unix_ns);
  m_report.timeline_basis = m_timeline.is_sampled() ? Basis::measured : Basis::estimated;

  weigh_nodes();
  const std::vector<size_t> places = place_entries();
  std::erase_if(m_report.events, [&](const LaunchEvent& event) { return places[event.kernel] == no_entry; });
  for (LaunchEvent& event : m_report.events) {
    event.kernel = places[event.kernel];
    event.start_ns += m_report.processes[event.process].process.start_unix_ns - start_unix_ns;
  }
  mark_series(m_report.kernels);
  describe_models(m_report);
  m_report.background_bytes_per_second.missing = "no idle stretch was counted";
  add_run_totals(m_report);
  sort_transfers();
  reconcile_timeline(m_report);
  check_completeness(m_report);
  collect_findings();
  add_program();
  add_kernel_texts();
  m_report.verdict = verdict_on(m_report, m_report.mentions);
  return std::move(m_report);
}

// Empty unless they are all in one.
std::filesystem::path common_folder(const std::vector<std::filesystem::path>& files) {
  const auto folder_of = [](const std::filesystem::path& file) {
    return std::filesystem::absolute(file).parent_path();
  };
  const bool is_one =
      !files.empty() && std::ranges::count(files, folder_of(files.front()), folder_of) == std::ssize(files);
  return is_one ? folder_of(files.front()) : "";
}

// Returns the first failure, if any.
std::string add_files(ReportBuilder& builder, const std::vector<std::filesystem::path>& files) {
  std::string first_failure;
  ReadAhead profiles(files);
  CallSites call_sites;
  for (const std::filesystem::path& file : files) {
    try {
      Profile profile = profiles.next();
      builder.add(profile, call_sites.name(profile, file));
    } catch (const ProfileError& error) {
      if (first_failure.empty()) first_failure = error.what();
      builder.add_unreadable(error.what());
    }
  }
  call_sites.save();
  return first_failure;
}

}  // namespace

Report analyze_files(const std::vector<std::filesystem::path>& files, const AnalysisOptions& options) {
  const DistinctProcesses distinct = distinct_processes(files);
  ReportBuilder builder(options, common_folder(distinct.to_join.empty() ? files : distinct.files));
  if (distinct.notice) builder.add_notice(*distinct.notice);
  if (!distinct.to_join.empty()) {
    ReportBuilder instrumented(options, common_folder(distinct.to_join));
    add_files(instrumented, distinct.to_join);
    builder.join(std::move(instrumented));
  }
  const std::string first_failure = add_files(builder, distinct.files);
  if (builder.empty()) throw ProfileError(first_failure.empty() ? "there is no profile to read" : first_failure);
  return builder.finish();
}

Report analyze_profiles(const std::vector<Profile>& profiles, const AnalysisOptions& options) {
  ReportBuilder builder(options, "");
  for (Profile profile : profiles) builder.add(profile, {});
  return builder.finish();
}

}  // namespace dramlens::report
