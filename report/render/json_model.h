// The parts of a Report as JSON values, for the JSON report and the HTML page. schema/report.schema.json has the
// fields.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "report/report.h"

namespace dramlens::report {

using Json = nlohmann::ordered_json;

constexpr int report_format = 1;

// A whole number is written without a fraction.
Json json_number(double value);

// An ordered object that outgrows its room copies all that it holds.
Json object_with_room(size_t fields);

template <typename Item, typename Convert>
Json array_of(const std::vector<Item>& items, Convert convert) {
  Json array = Json::array();
  for (const Item& item : items) array.push_back(convert(item));
  return array;
}

// Sets `object[field]` and `object.basis[field]`, or only `object.missing[field]`.
void put_figure(Json& object, const char* field, const Figure& figure);

// Plain ASCII on one line, so it is safe on a terminal. Invalid UTF-8 becomes U+FFFD.
std::string json_text(const Json& value);

Json finding_json(const Finding& finding);
Json kernel_json(const KernelReport& kernel, const std::string& short_name);

// Everything but `kernels` and `transfers`, which can be large and are converted one at a time.
Json run_json(const Report& report);

}  // namespace dramlens::report
