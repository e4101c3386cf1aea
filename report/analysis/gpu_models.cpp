#include "report/analysis/gpu_models.h"

#include <fmt/format.h>

#include "base/units.h"
#include "report/analysis/throughput.h"

namespace dramlens::report {
namespace {

std::string label_among(const std::vector<GpuModelReport>& models, const GpuModel& own) {
  const auto namesake_differs_in = [&](auto fact) {
    return std::ranges::any_of(models, [&](const GpuModelReport& other) {
      return other.model.name == own.name && other.model.*fact != own.*fact;
    });
  };
  std::string label = own.name.empty() ? "unknown GPU" : own.name;
  if (namesake_differs_in(&GpuModel::l2_bytes))
    label += fmt::format(", L2 of {}", format_bytes(static_cast<double>(own.l2_bytes)));
  if (namesake_differs_in(&GpuModel::ecc)) label += own.ecc ? ", ECC on" : ", ECC off";
  return label;
}

}  // namespace

size_t find_or_add_model(std::vector<GpuModelReport>& models, const Device& device) {
  const GpuModel model{device.name, device.l2_bytes, device.ecc};
  const size_t index = std::ranges::find(models, model, &GpuModelReport::model) - models.begin();
  if (index == models.size()) models.push_back({model, "", peak_bandwidth(device), peak_flops(device)});
  return index;
}

void describe_models(Report& report) {
  std::vector<GpuModelReport>& models = report.gpu_models;
  for (GpuModelReport& each : models) each.label = label_among(models, each.model);
  if (models.size() <= 1) {
    report.peak_bytes_per_second = models.empty() ? peak_bandwidth({}) : models[0].peak_bytes_per_second;
    report.peak_flops_per_second = models.empty() ? peak_flops({}) : models[0].peak_flops_per_second;
    return;
  }
  report.peak_bytes_per_second =
      report.peak_flops_per_second = {.missing = "the run has several models of GPU, and each has its own"};
  for (auto* entries : {&report.kernels, &report.transfers}) {
    for (KernelReport& entry : *entries) entry.gpu = models[entry.gpu_model].label;
  }
}

}  // namespace dramlens::report
