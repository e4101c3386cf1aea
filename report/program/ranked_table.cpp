#include "report/program/ranked_table.h"

#include <fmt/format.h>

#include <cmath>

#include "base/units.h"
#include "report/render/csv_cells.h"

namespace dramlens::report {
namespace {

std::vector<RankedRow> unfolded_rows(const ProgramReport& program, std::string_view view) {
  std::vector<RankedRow> rows;
  for (const ScopeRow& scope : program.scopes) {
    if (view == to_string(scope.kind))
      rows.push_back({scope.own, scope.name, to_string(scope.phase), scope.file, scope.line, 0, 1, scope.bytes});
  }
  for (const TensorRow& tensor : program.tensors) {
    if (view == "tensor")
      rows.push_back(
          {tensor, tensor.name, tensor.name == not_placed ? "" : tensor.role, "", 0, tensor.size, 1, tensor.bytes});
  }
  return rows;
}

void absorb(RankedRow& row, const RankedRow& other) {
  row.add(other);
  row.size += other.size;
  row.members += other.members;
  row.with_children += other.with_children;
}

std::vector<RankedRow> folded(const std::vector<RankedRow>& rows) {
  std::vector<RankedRow> merged;
  std::map<std::pair<std::string, std::string>, size_t> indexes;
  for (const RankedRow& row : rows) {
    const auto [entry, is_new] = indexes.try_emplace({fold_layers(row.name), row.phase}, merged.size());
    if (is_new) {
      merged.push_back(row);
      continue;
    }
    absorb(merged[entry->second], row);
    merged[entry->second].name = entry->first.first;
  }
  return merged;
}

std::string time_text(const RankedRow& row, const Report& report) {
  const auto is_estimated = [&report](size_t index) { return entry_at(report, index).is_time_estimated; };
  if (row.total_ns == 0) return "-";
  return (std::ranges::any_of(row.entries, is_estimated) ? "~" : "") +
         format_duration(static_cast<double>(row.total_ns));
}

}  // namespace

std::vector<RankedRow> ranked_rows(const Report& report, std::string_view view, bool folds_layers) {
  if (!report.program) return {};
  std::vector<RankedRow> rows = unfolded_rows(*report.program, view);
  if (folds_layers && (view == "module" || view == "tensor")) rows = folded(rows);
  std::ranges::stable_sort(rows, std::greater(), [](const RankedRow& row) {
    return std::tuple(row.name != not_placed, row.bytes.both(), row.with_children.both(), row.total_ns);
  });
  return rows;
}

std::string why_view_is_empty(const Report& report, std::string_view view) {
  if (!report.program)
    return "this profile has no scopes: it is an import, or was recorded with --scopes off or by an older dramlens";
  if (view == "line") return "no launch has a line. Build the program with -g";
  if (view == "function") return "no launch has a function. Do not strip the program";
  if (view == "nvtx") return "no launch was inside an NVTX range";
  if (view == "tensor") return "no bytes were counted";
  return fmt::format("no launch was inside a PyTorch {}", view);
}

std::string ranked_text(const Report& report, std::string_view view, size_t most, const TextStyle& style) {
  std::vector<RankedRow> rows = ranked_rows(report, view, true);
  const bool is_tensors = view == "tensor";
  const bool has_children =
      std::ranges::any_of(rows, [](const RankedRow& row) { return row.with_children.both() > row.bytes.both() + 1; });
  const bool has_phases = std::ranges::any_of(rows, [](const RankedRow& row) { return !row.phase.empty(); });
  const auto placed =
      static_cast<size_t>(std::ranges::count_if(rows, [](const RankedRow& row) { return row.name != not_placed; }));
  if (placed > 1 && placed - 1 > most) {
    RankedRow& rest = rows[most];
    for (size_t i = most + 1; i < placed; ++i) absorb(rest, rows[i]);
    rest = {rest, fmt::format("({} more)", format_count(static_cast<double>(placed - most))), "", "", 0, rest.size};
    rows.erase(rows.begin() + static_cast<ptrdiff_t>(most + 1), rows.begin() + static_cast<ptrdiff_t>(placed));
  }
  const auto columns = [&](std::vector<std::string> cells) {
    if (!has_children) cells.erase(cells.begin() + 5);
    if (!has_phases) cells.erase(cells.begin() + 1);
    return cells;
  };
  TextTable table(std::string(has_phases ? "ll" : "l") + (has_children ? "rrrrrl" : "rrrrl"));
  table.add(columns({std::string(view), is_tensors ? "role" : "phase", "read", "written", "share", "with children",
                     is_tensors ? "size" : "time", ""}),
            Ink::dim);
  const double total = report.total_bytes();
  const size_t widest_name = std::max<size_t>(24, style.width - std::min<size_t>(style.width, has_children ? 70 : 56));
  size_t name_width = 0;
  for (const RankedRow& row : rows) name_width = std::max(name_width, std::min(widest_name, row.name.size()));
  for (const RankedRow& row : rows) {
    const auto bytes = [&](double value, const Figure& whole) {
      const char* mark = row.lacks_bytes() ? ">" : row.basis() == Basis::estimated ? "~" : "";
      return whole.value && (row.has_bytes() || value > 0) ? mark + format_bytes(value) : "-";
    };
    const std::string source = name_width + 12 < widest_name
                                   ? elide(report.program->source_at(row.file, row.line), widest_name - name_width)
                                   : "";
    table.add(columns(
        {elide(row.name + (row.members > 1 ? fmt::format(" (x{})", row.members) : ""), widest_name), row.phase,
         bytes(row.bytes.read, report.total_read), bytes(row.bytes.written, report.total_write),
         total > 0 && row.has_bytes() ? format_percent(row.bytes.both() / total) : "-",
         row.with_children.both() > 0 ? bytes(row.with_children.both(), report.total_read) : "",
         is_tensors ? (row.size != 0 ? format_bytes(static_cast<double>(row.size)) : "") : time_text(row, report),
         source}));
  }
  return table.render(2, style);
}

void render_ranked_csv(const Report& report, std::string_view view, std::ostream& out) {
  const bool is_tensors = view == "tensor";
  out << (is_tensors ? "name,role,bytes" : "name,phase,file,line,launches,total_ns") << ",dram_read,dram_write,basis"
      << (is_tensors ? "\n" : ",read_with_children,write_with_children\n");
  for (const RankedRow& row : ranked_rows(report, view, false)) {
    const auto bytes = [&](const Moved& moved) {
      const auto cell = [&](double value, const Figure& whole) {
        return whole.value && (row.has_bytes() || moved.both() > 0) ? std::to_string(std::llround(value)) : "";
      };
      return cell(moved.read, report.total_read) + "," + cell(moved.written, report.total_write);
    };
    const std::string middle =
        is_tensors ? std::to_string(row.size)
                   : fmt::format("{},{},{},{}", text_cell(row.file), row.line != 0 ? std::to_string(row.line) : "",
                                 row.launches, row.total_ns);
    out << fmt::format("{},{},{},{},{}{}\n", text_cell(row.name), row.phase, middle, bytes(row.bytes),
                       to_string(row.basis()), is_tensors ? "" : "," + bytes(row.with_children));
  }
}

}  // namespace dramlens::report
