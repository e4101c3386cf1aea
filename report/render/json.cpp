#include "report/render/json_model.h"
#include "report/render/render.h"
#include "report/short_names.h"

namespace dramlens::report {
namespace {

// One entry at a time: a tree of thousands of kernels would take hundreds of megabytes.
void write_entries(const std::vector<KernelReport>& entries, std::ostream& out) {
  const std::vector<std::string> names = short_names(entries);
  out << '[';
  for (size_t i = 0; i < entries.size(); ++i)
    out << (i == 0 ? "\n" : ",\n") << json_text(kernel_json(entries[i], names[i]));
  out << ']';
}

}  // namespace

void render_json(const Report& report, std::ostream& out) {
  const Json run = run_json(report);
  out << "{\n";
  for (const auto& [field, value] : run.items()) out << json_text(field) << ':' << json_text(value) << ",\n";
  out << R"("kernels":)";
  write_entries(report.kernels, out);
  out << ",\n"
      << R"("transfers":)";
  write_entries(report.transfers, out);
  out << "\n}\n";
}

}  // namespace dramlens::report
