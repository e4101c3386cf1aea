#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "doctor/saved/figure.h"
#include "doctor/saved/nvbandwidth_results.h"

namespace dramlens::doctor {
namespace {

void read_testcase(const nlohmann::json& testcase, size_t line, NvbandwidthResults& results) {
  if (results.error.empty()) results.error = testcase.value("error", "");
  if (results.error.empty() && testcase.value("status", "") == "Error") {
    results.error = testcase.value("name", "a test") + " failed";
  }
  if (!testcase.contains("bandwidth_matrix")) return;
  NvbandwidthTest test{testcase.value("name", ""), testcase.value("bandwidth_description", ""), {}, line};
  for (const nlohmann::json& cells : testcase["bandwidth_matrix"]) {
    auto& row = test.rows.emplace_back();
    for (const nlohmann::json& cell : cells) {
      const std::string figure = cell.is_number() ? cell.dump() : cell.get<std::string>();
      row.push_back(figure == "N/A" ? std::nullopt : std::optional(parse_figure(figure, line)));
    }
  }
  results.tests.push_back(std::move(test));
}

}  // namespace

void read_nvbandwidth_json(std::string_view text, NvbandwidthResults& results) {
  constexpr std::string_view key = "\"nvbandwidth\"";
  for (size_t from = 0, found = text.find(key); found != std::string_view::npos; found = text.find(key, from)) {
    from = found + key.size();
    const size_t start = text.find_last_not_of(" \t\n", found - 1);
    if (found == 0 || start == std::string_view::npos || text[start] != '{') continue;
    const size_t line = 1 + std::count(text.begin(), text.begin() + start, '\n');
    try {
      std::istringstream stream{std::string(text.substr(start))};
      nlohmann::json document;
      stream >> document;  // stops at the object's end, unlike parse()
      const nlohmann::json& run = document.at("nvbandwidth");
      if (run.contains("GPU Device list")) {
        for (const auto& device : run["GPU Device list"]) read_nvbandwidth_device(device.get<std::string>(), results);
      }
      if (results.error.empty()) results.error = run.value("error", "");
      if (!run.contains("testcases")) return;
      if (!results.tests.empty()) throw report::InputError(line, "this is a second run. Put each in a file of its own");
      for (const nlohmann::json& testcase : run["testcases"]) read_testcase(testcase, line, results);
      if (results.tests.empty() || !results.error.empty()) return;
    } catch (const nlohmann::json::exception& error) {
      throw report::InputError(line, fmt::format("the JSON that starts here is cut short, or is not as nvbandwidth "
                                                 "writes it: {:?}",
                                                 std::string_view(error.what()).substr(0, 200)));
    }
  }
}

}  // namespace dramlens::doctor
