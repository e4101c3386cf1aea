// Gathers the sites of all processes, one profile at a time.
#pragma once

#include "report/program/dataflow.h"
#include "report/program/site_bytes.h"
#include "report/program/site_tensors.h"
#include "report/program/tensor_names.h"

namespace dramlens::report {

class ProgramBuilder {
 public:
  // One profile's way through the builder.
  class Process {
   public:
    // Also names the call sites and buffers that the profile's native frames could not.
    Process(ProgramBuilder& builder, Profile& profile, const std::vector<NativeFrame>& native);

    // For each variant of each shape that the report keeps.
    void note_variant(const Evidence& variant, const KernelReport& figures, size_t family, size_t entry);
    void finish();
    // After that. Nothing if the profile has no scopes.
    std::optional<uint32_t> place_of(const Launch& launch) const;

   private:
    struct ShapeFigures {
      std::optional<size_t> family;
      size_t entry = 0;
      bool is_counted = false;
      bool is_studied = false;
      bool drifts = false;  // so its counted launches are not like the rest
      double launches = 0;
      double total_ns = 0;
      Moved bytes;
      Moved floor;                // of a counted launch
      double distinct_share = 1;  // of its stores
      std::optional<double> stored;
      double least_stored = 0;           // also where atomics were not counted, as in a tally
      bool has_deferred_writes = false;  // in `bytes`
    };

    void borrow_within_entries();
    void follow_drift(const std::vector<Tally>& tallies, std::vector<DraftSite>& drafts) const;
    DraftSite draft_of(const Tally& tally);
    std::optional<size_t> site_of(const Launch& launch) const;

    ProgramBuilder& m_builder;
    const Profile& m_profile;
    bool m_has_scopes;
    ProcessPlaces m_places;
    std::vector<std::optional<uint32_t>> m_tensors;
    std::vector<ShapeFigures> m_shapes;
    std::vector<ShapeTraffic> m_traffic;
    std::map<std::tuple<Id, Id, Id>, size_t> m_sites;  // by shape, NVTX path and scope
  };

  // Null if no profile had scopes. The report has its entries, totals and findings.
  // Without `sources_folder`, no source text is read; if it is empty, none is kept.
  std::shared_ptr<const ProgramReport> finish(const std::vector<Family>& families, const Report& report,
                                              const std::optional<std::filesystem::path>& sources_folder);

 private:
  size_t add(DraftSite draft);
  std::optional<Steps> mean_steps() const;

  PlaceTable m_places;
  TensorTable m_tensors;
  std::vector<DraftSite> m_drafts;
  std::map<std::tuple<size_t, uint32_t, std::string>, size_t> m_draft_indexes;
  std::vector<Steps> m_steps;
  std::optional<Dataflow> m_flow;  // of the first process that has one
  bool m_has_scopes = false;
};

}  // namespace dramlens::report
