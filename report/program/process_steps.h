// The steps of one process: what is in one, and how long it takes.
#pragma once

#include <functional>

#include "report/program/places.h"
#include "report/program/step_finder.h"

namespace dramlens::report {

struct ProcessSteps {
  Steps steps;
  std::vector<Launch> launches;             // in the order of their calls
  std::vector<FoundSteps::Stretch> steady;  // of those
};

using SiteOf = std::function<std::optional<size_t>(const Launch&)>;

// `site_of` gives nothing for a launch that the report leaves out. The bytes are left for later.
std::optional<ProcessSteps> steps_of(const Profile& profile, ProcessPlaces& places, const PlaceTable& table,
                                     const SiteOf& site_of);

}  // namespace dramlens::report
