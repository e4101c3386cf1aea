// A Comparison as JSON, and as the HTML page that draws that JSON.
#include <sstream>

#include "report/compare/comparison.h"
#include "report/render/json_model.h"
#include "report/render/page.h"

namespace dramlens::report {
namespace {

Json change_json(const Change& change) {
  Json json;
  put_figure(json, "old", change.before);
  put_figure(json, "new", change.after);
  json.erase("noise");
  if (change.comparable()) {
    json["delta"] = json_number(change.delta());
    json["noise"] = json_number(change.noise);
  }
  json["significant"] = change.significant();
  json["causes"] = array_of(change.causes, [](const CauseChange& cause) {
    return Json::object({{"cause", to_string(cause.cause)}, {"bytes", json_number(cause.bytes)}});
  });
  return json;
}

Json side_json(const ComparedSide& side) {
  Json json;
  json["label"] = side.label;
  json["names"] = side.names;
  json["launches"] = side.launches;
  json["caveat"] = side.caveat;
  return json;
}

Json entry_json(const ComparedEntry& entry) {
  Json json;
  json["status"] = to_string(entry.outcome);
  if (!entry.matched_by.empty()) json["matched_by"] = entry.matched_by;
  if (entry.outcome != Outcome::added) json["old"] = side_json(entry.before);
  if (entry.outcome != Outcome::removed) json["new"] = side_json(entry.after);
  json["per"] = entry.per_launch ? "launch" : "run";
  json["traffic"] = entry.cold ? "cold" : "live";
  json["time_ns"] = change_json(entry.time);
  json["dram_read"] = change_json(entry.read);
  json["dram_write"] = change_json(entry.write);
  json["dram_total"] = change_json(entry.total);
  json["live_dram_read"] = change_json(entry.live_read);
  json["live_dram_write"] = change_json(entry.live_write);
  json["all_launches"]["dram_read"] = change_json(entry.run_read);
  json["all_launches"]["dram_write"] = change_json(entry.run_write);
  json["all_launches"]["dram_total"] = change_json(entry.run_total);
  return json;
}

Json comparison_json(const Comparison& comparison) {
  Json json;
  json["format"] = report_format;
  json["tool_version"] = DRAMLENS_VERSION;
  json["old"] = comparison.old_run;
  json["new"] = comparison.new_run;
  json["warnings"] = comparison.warnings;
  json["caveats"]["old"] = comparison.old_caveats;
  json["caveats"]["new"] = comparison.new_caveats;
  add_step_change(json, comparison.step);
  json["total"]["time_ns"] = change_json(comparison.time);
  json["total"]["dram_read"] = change_json(comparison.read);
  json["total"]["dram_write"] = change_json(comparison.write);
  json["total"]["dram_total"] = change_json(comparison.total);
  json["kernels"] = array_of(comparison.entries, entry_json);
  return json;
}

}  // namespace

void render_comparison_json(const Comparison& comparison, std::ostream& out) {
  out << json_text(comparison_json(comparison)) << '\n';
}

void render_comparison_html(const Comparison& comparison, std::ostream& out) {
  std::ostringstream plain_text;
  render_comparison_text(comparison, plain_text);
  Page page(out, comparison.old_run + " to " + comparison.new_run + " - dramlens diff", plain_text.str());
  page.add_data("diff", comparison_json(comparison));
  page.finish();
}

}  // namespace dramlens::report
