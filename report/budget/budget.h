// A budget file: limits on DRAM bytes, and bytes that the user expects. docs/diff-and-check.md has the format.
#pragma once

#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "report/analysis/analyze.h"
#include "report/program/selection.h"

namespace dramlens::report {

// The message starts with the file and the line.
struct BudgetError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

enum class Direction { read, write, total };

enum class Quantity {
  dram_bytes,
  launches,           // of all that a [[kernel]] selects
  unlisted_launches,  // of kernels that no [[kernel]] selects
  copied_bytes,       // the sizes of all copies and memsets
};

struct Limit {
  Quantity quantity = Quantity::dram_bytes;
  Direction direction = Direction::read;
  bool over_baseline = false;  // the limit is the baseline's figure plus `amount` and `fraction` of it
  double amount = 0;
  double fraction = 0;
  size_t line = 0;
};

struct KernelBudget {
  std::string name;  // as for --kernel-name
  std::optional<Dim3> grid;
  std::optional<Dim3> block;
  bool live = false;
  std::vector<Limit> limits;  // those on bytes hold for one launch
  std::optional<double> expect_read;
  std::optional<double> expect_write;
  size_t line = 0;
};

struct PartBudget {
  ProgramPart part;
  std::vector<Limit> limits;
};

struct Budget {
  std::string file;
  std::optional<std::filesystem::path> baseline;
  std::vector<Limit> run_limits;
  std::vector<KernelBudget> kernels;
  std::vector<PartBudget> parts;
};

Budget read_budget(const std::filesystem::path& file);

Expectations expectations_of(const Budget& budget);

// The text of a budget that `report` meets with `headroom` (0.05 for 5%) to spare. Throws if nothing was measured.
std::string starting_budget(const Report& report, double headroom);

}  // namespace dramlens::report
