#include "report/program/program_builder.h"

#include <cmath>

#include "report/analysis/tally_times.h"
#include "report/opportunities/opportunities.h"
#include "report/program/buffer_names.h"
#include "report/program/process_steps.h"
#include "report/program/sources.h"
#include "report/program/views.h"

namespace dramlens::report {

ProgramBuilder::Process::Process(ProgramBuilder& builder, Profile& profile, const std::vector<NativeFrame>& native)
    : m_builder(builder),
      m_profile(profile),
      m_has_scopes(std::ranges::any_of(profile.tallies, [](const Tally& tally) { return tally.scope != 0; })),
      m_places(profile, native, builder.m_places),
      m_tensors(builder.m_tensors.add(profile, m_places, builder.m_places)),
      m_shapes(profile.shapes.size() + 1),
      m_traffic(profile.shapes.size() + 1) {
  for (Shape& shape : profile.shapes) {
    if (shape.call_site.empty()) shape.call_site = builder.m_places.describe(m_places.of(shape.scope));
  }
  name_buffers(profile, [&](Id allocation) {
    return m_tensors[allocation] ? &builder.m_tensors[*m_tensors[allocation]].name : nullptr;
  });
}

void ProgramBuilder::Process::note_variant(const Evidence& variant, const KernelReport& figures, size_t family,
                                           size_t entry) {
  ShapeFigures& shape = m_shapes[variant.shape.id];
  shape.family = family;
  shape.entry = entry;
  shape.drifts |= variant.is_split_by_estimate || variant.drift != 0;
  shape.is_counted |= figures.total_read.value.has_value();
  shape.launches += static_cast<double>(figures.launches);
  shape.total_ns += static_cast<double>(figures.total_ns);
  shape.bytes += {figures.total_read.value.value_or(0), figures.total_write.value.value_or(0)};
  shape.floor = {variant.best_live().floor(counter::dram_read), variant.best_live().floor(counter::dram_write)};
  if (const std::optional<Stores> stores = variant.live_stores()) {
    const double stored = stores->bytes * (static_cast<double>(figures.launches) + variant.drift);
    shape.least_stored += stored;
    if (!stores->lacks_atomics) shape.stored = shape.stored.value_or(0) + stored;
  }
  if (!variant.study) return;
  const Study& study = *variant.study;
  shape.is_studied = true;
  shape.has_deferred_writes = variant.live.launches == 0 && !variant.fitted_live;
  const std::optional<double> sent =
      study.counts.at_least({counter::l2_writes, counter::l2_reductions, counter::l2_atomics});
  if (sent > 0 && study.cold.dram_write.value && study.deferred_write.value) {
    shape.distinct_share = std::min(1.0, (*study.cold.dram_write.value + *study.deferred_write.value) / *sent);
  }
  ShapeTraffic& traffic = m_traffic[variant.shape.id];
  traffic.cold_read = study.cold.dram_read.value.value_or(0);
  if (!traffic.arguments && m_has_scopes) traffic.arguments = argument_traffic(study);
}

// Padding gives one kind of launch many shapes, and few of them are studied or counted.
void ProgramBuilder::Process::borrow_within_entries() {
  std::map<size_t, Id> models;
  std::map<size_t, double> launch_ns;
  std::map<size_t, double> cold_read_of_family;
  const auto merit = [this](Id id) {
    const ShapeFigures& shape = m_shapes[id];
    return std::tuple(m_traffic[id].arguments.has_value(), shape.is_studied, shape.is_counted);
  };
  for (Id id = 1; id < m_shapes.size(); ++id) {
    if (!m_shapes[id].family) continue;
    Id& model = models.try_emplace(m_shapes[id].entry, id).first->second;
    if (merit(id) > merit(model)) model = id;
    if (m_shapes[id].is_studied) cold_read_of_family[*m_shapes[id].family] = m_traffic[id].cold_read;
    if (m_shapes[id].total_ns > 0) launch_ns[m_shapes[id].entry] = m_shapes[id].total_ns / m_shapes[id].launches;
  }
  for (Id id = 1; id < m_shapes.size(); ++id) {
    ShapeFigures& shape = m_shapes[id];
    if (!shape.family) continue;
    const Id model_id = models.at(shape.entry);
    const ShapeFigures& model = m_shapes[model_id];
    if (!m_traffic[id].arguments) m_traffic[id].arguments = m_traffic[model_id].arguments;
    if (shape.total_ns == 0) shape.total_ns = shape.launches * launch_ns[shape.entry];
    if (!shape.is_studied) {
      shape.distinct_share = model.distinct_share;
      m_traffic[id].cold_read = model.is_studied ? m_traffic[model_id].cold_read : cold_read_of_family[*shape.family];
    }
    if (shape.is_counted) continue;
    const double scale = shape.launches / model.launches;
    shape.bytes = {scale * model.bytes.read, scale * model.bytes.written};
    if (model.stored) shape.stored = scale * *model.stored;
    shape.has_deferred_writes = model.has_deferred_writes;
  }
}

DraftSite ProgramBuilder::Process::draft_of(const Tally& tally) {
  const Shape& shape = m_profile.shapes[tally.shape - 1];
  const ShapeFigures& figures = m_shapes[tally.shape];
  const auto launches = static_cast<double>(tally.launches);
  DraftSite draft{.family = figures.family.value_or(0), .is_counted = tally.counted >= tally.launches};
  Site& site = draft.site;
  site.launches = tally.launches;
  const double each_ns = tally.untimed < tally.launches
                             ? static_cast<double>(tally.total_ns) / static_cast<double>(tally.launches - tally.untimed)
                             : figures.total_ns / std::max(figures.launches, 1.0);
  site.total_ns = std::llround(launches * each_ns);
  site.nvtx = tally.nvtx != 0 ? m_profile.nvtx_paths[tally.nvtx - 1].path : "";
  site.place = m_places.of(tally.scope);
  if (const std::string fused = compiled_operator(shape.name, site.nvtx); !fused.empty()) {
    site.place = m_builder.m_places.with_operator(site.place, fused);
  }
  if (shape.device != 0) draft.l2_bytes = static_cast<double>(m_profile.devices[shape.device - 1].l2_bytes);

  const bool has_own = tally.counted != 0;
  const auto counted = static_cast<double>(tally.counted);
  const double scale = launches / (has_own ? counted : figures.launches);
  const Moved bytes = has_own ? Moved{std::max(0.0, tally.dram_read - counted * figures.floor.read),
                                      std::max(0.0, tally.dram_write - counted * figures.floor.written)}
                              : figures.bytes;
  site.bytes = {scale * bytes.read, scale * bytes.written};
  if (has_own && tally.stored && !is_transfer(shape.kind)) {
    draft.stored = scale * *tally.stored * figures.distinct_share;
  } else if (figures.stored) {
    draft.stored = launches / figures.launches * *figures.stored * figures.distinct_share;
  }
  if (figures.has_deferred_writes)
    site.bytes.written = draft.stored.value_or(launches / figures.launches * figures.bytes.written);
  return draft;
}

void ProgramBuilder::Process::follow_drift(const std::vector<Tally>& tallies, std::vector<DraftSite>& drafts) const {
  std::vector<double> as_counted(m_shapes.size());
  for (size_t i = 0; i < tallies.size(); ++i) as_counted[tallies[i].shape] += drafts[i].stored.value_or(0);
  for (size_t i = 0; i < tallies.size(); ++i) {
    const ShapeFigures& shape = m_shapes[tallies[i].shape];
    std::optional<double>& stored = drafts[i].stored;
    if (shape.drifts && shape.least_stored > 0 && stored > 0)
      *stored *= shape.least_stored * shape.distinct_share / as_counted[tallies[i].shape];
  }
}

void ProgramBuilder::Process::finish() {
  if (!m_has_scopes) return;
  m_builder.m_has_scopes = true;
  borrow_within_entries();
  std::vector<Tally> tallies = tallies_for_report(m_profile);
  std::erase_if(tallies, [this](const Tally& tally) { return tally.launches == 0 || !m_shapes[tally.shape].family; });
  std::vector<DraftSite> drafts;
  for (const Tally& tally : tallies) {
    const Site& site = drafts.emplace_back(draft_of(tally)).site;
    m_traffic[tally.shape].read_by_scope[tally.scope] = site.bytes.read / static_cast<double>(site.launches);
  }
  follow_drift(tallies, drafts);
  const std::vector<RecordedLaunch> recorded = recorded_launches(m_profile, m_tensors, m_traffic);
  const std::map<ShapeAndScope, TensorShares> shares = tensor_shares(m_profile, recorded);
  for (size_t i = 0; i < tallies.size(); ++i) {
    const Tally& tally = tallies[i];
    DraftSite& draft = drafts[i];
    // A byte each keeps the tensors of launches that showed no traffic.
    const auto launches = static_cast<double>(draft.site.launches);
    const Moved weight{std::max(draft.site.bytes.read, launches),
                       std::max(draft.stored.value_or(draft.site.bytes.written), launches)};
    draft.tensor_weight = weight;
    if (const auto found = shares.find({tally.shape, tally.scope}); found != shares.end()) {
      for (const auto& [tensor, share] : found->second.shares)
        draft.site.tensors[tensor] = {weight.read * share.read, weight.written * share.written};
      draft.site.are_tensors_estimated = found->second.is_estimated;
    }
    m_sites[{tally.shape, tally.nvtx, tally.scope}] = m_builder.add(std::move(draft));
  }
  const SiteOf sites = [this](const Launch& launch) { return site_of(launch); };
  const std::optional<ProcessSteps> found = steps_of(m_profile, m_places, m_builder.m_places, sites);
  if (!found) return;
  m_builder.m_steps.push_back(found->steps);
  if (!m_builder.m_flow) m_builder.m_flow = dataflow_of(m_profile, *found, recorded, m_traffic, sites);
}

std::optional<size_t> ProgramBuilder::Process::site_of(const Launch& launch) const {
  const auto found = m_sites.find({launch.shape, launch.nvtx, launch.scope});
  return found != m_sites.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<uint32_t> ProgramBuilder::Process::place_of(const Launch& launch) const {
  const std::optional<size_t> site = site_of(launch);
  return site ? std::optional(m_builder.m_drafts[*site].site.place) : std::nullopt;
}

size_t ProgramBuilder::add(DraftSite draft) {
  const auto [entry, is_new] =
      m_draft_indexes.try_emplace({draft.family, draft.site.place, draft.site.nvtx}, m_drafts.size());
  if (is_new) {
    m_drafts.push_back(std::move(draft));
    return entry->second;
  }
  DraftSite& known = m_drafts[entry->second];
  if (known.stored || draft.stored)
    known.stored = known.stored.value_or(known.site.bytes.written) + draft.stored.value_or(draft.site.bytes.written);
  known.is_counted &= draft.is_counted;
  known.site.add(draft.site);
  known.tensor_weight += draft.tensor_weight;
  known.site.are_tensors_estimated |= draft.site.are_tensors_estimated;
  for (const auto& [tensor, shares] : draft.site.tensors) known.site.tensors[tensor] += shares;
  return entry->second;
}

// The ranks of a job step together.
std::optional<Steps> ProgramBuilder::mean_steps() const {
  if (m_steps.empty()) return std::nullopt;
  Steps mean{.count = m_steps.front().count, .found_by = m_steps.front().found_by};
  for (Figure Steps::*time : {&Steps::gpu_ns, &Steps::wall_ns}) {
    double sum = 0;
    double known = 0;
    for (const Steps& steps : m_steps) {
      sum += (steps.*time).value.value_or(0);
      known += (steps.*time).value ? 1 : 0;
    }
    mean.*time = known > 0 ? Figure{sum / known, Basis::derived} : m_steps.front().*time;
  }
  for (const Steps& steps : m_steps) {
    for (const auto& [site, launches] : steps.site_launches)
      mean.site_launches[site] += launches / static_cast<double>(m_steps.size());
  }
  return mean;
}

std::shared_ptr<const ProgramReport> ProgramBuilder::finish(
    const std::vector<Family>& families, const Report& report,
    const std::optional<std::filesystem::path>& sources_folder) {
  if (!m_has_scopes || m_drafts.empty()) return nullptr;
  auto program = std::make_shared<ProgramReport>();
  program->steps = mean_steps();
  program->sites = divide_totals(std::move(m_drafts), families, report);
  program->tensors = m_tensors.finish(m_places);
  m_places.move_to(*program);
  const std::vector<std::optional<uint32_t>> tensor_indexes = add_views(*program, report);
  if (m_flow && program->steps && program->steps->dram_read.value) {
    for (FlowLaunch& launch : m_flow->launches) {
      for (Use& use : launch.uses) use.tensor = use.tensor ? tensor_indexes[*use.tensor] : std::nullopt;
    }
    price(*m_flow, *program, report);
    program->has_dataflow = true;
    program->opportunities = opportunities_in(*m_flow, *program, report);
  }
  const auto start = [](const ProcessReport& each) { return each.process.start_unix_ns; };
  if (!sources_folder) return program;
  LineNumbers lines;
  for (const Frame& frame : program->frames) {
    if (frame.line > 0) lines[frame.file].insert(frame.line);
  }
  program->sources = read_sources(lines, start(std::ranges::min(report.processes, {}, start)), *sources_folder);
  return program;
}

}  // namespace dramlens::report
