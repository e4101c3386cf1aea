// The steps of one process: what is in one, and how long it takes.
#pragma once

#include <functional>

#include "report/program/places.h"

namespace dramlens::report {

// `site_of` gives nothing for a launch that the report leaves out. The bytes are left for later.
std::optional<Steps> steps_of(const Profile& profile, ProcessPlaces& places, const PlaceTable& table,
                              const std::function<std::optional<size_t>(const Launch&)>& site_of);

}  // namespace dramlens::report
