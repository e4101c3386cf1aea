// What changed between two runs.
#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "report/compare/causes.h"
#include "report/compare/match.h"
#include "report/program/step_change.h"
#include "report/render/text_layout.h"
#include "report/report.h"

namespace dramlens::report {

struct Change {
  Figure before;
  Figure after;
  double noise = 0;                 // a difference must exceed this to count
  std::vector<CauseChange> causes;  // they sum to delta(); only for a significant change between two ledgers

  bool comparable() const { return before.value && after.value; }
  double delta() const { return comparable() ? *after.value - *before.value : 0; }
  bool significant() const { return delta() > noise || delta() < -noise; }
};

// The total of reads and writes says nothing new where both of them are compared.
inline bool needs_total(const Change& read, const Change& write, const Change& total) {
  const auto lacks_part = [&](Figure Change::*side) {
    return (total.*side).value && !((read.*side).value && (write.*side).value);
  };
  return lacks_part(&Change::before) || lacks_part(&Change::after);
}

enum class Outcome { changed, added, removed, unchanged };
const char* to_string(Outcome outcome);

struct ComparedSide {
  std::string label;
  std::vector<std::string> names;
  uint64_t launches = 0;
  std::string caveat;  // of the figures that are compared
};

// One kernel in both runs, or one group of kernels.
struct ComparedEntry {
  Outcome outcome = Outcome::unchanged;
  std::string matched_by;
  ComparedSide before;
  ComparedSide after;
  bool per_launch = true;  // a group's figures are totals over the run
  bool cold = true;        // whether `read` and `write` are cold, deferred writes included, or live
  Change time;
  Change read;
  Change write;
  Change total;  // has deferred writes only if both runs know them
  Change live_read;
  Change live_write;
  Change run_read;  // `read`, `write` and `total` over all launches, whose number is one of the causes
  Change run_write;
  Change run_total;
  double bytes_moved = 0;  // the change in reads and writes over all launches, for ranking
};

struct Comparison {
  std::string old_run;
  std::string new_run;
  std::vector<std::string> warnings;     // why the runs may not be comparable
  std::vector<std::string> old_caveats;  // what limited each recording
  std::vector<std::string> new_caveats;
  std::optional<StepChange> step;
  Change time;  // totals over the run
  Change read;
  Change write;
  Change total;
  std::vector<ComparedEntry> entries;  // the largest change first; unchanged ones last
};

struct CompareOptions {
  std::vector<UserPair> pairs;
  bool by_nvtx = false;  // compares NVTX ranges, whatever kernels they hold
};

Comparison compare_reports(const Report& old_report, const Report& new_report, const CompareOptions& options = {});

void render_comparison_text(const Comparison& comparison, std::ostream& out, const TextStyle& style = {});
void render_comparison_json(const Comparison& comparison, std::ostream& out);
void render_comparison_html(const Comparison& comparison, std::ostream& out);

}  // namespace dramlens::report
