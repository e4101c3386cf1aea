#include "doctor/print.h"
#include "report/render/json_model.h"

namespace dramlens::doctor {
namespace {

constexpr int diagnosis_format = 1;

template <typename Value>
report::Json or_null(const std::optional<Value>& value) {
  return value ? report::Json(*value) : report::Json();
}

// For facts in which zero or an empty text means unknown.
template <typename Value>
report::Json if_known(const Value& value) {
  return value == Value{} ? report::Json() : report::Json(value);
}

report::Json check_json(const Check& check) {
  return {{"id", check.id},
          {"gpu", or_null(check.gpu)},
          {"status", to_string(check.status)},
          {"text", check.text},
          {"remedy", if_known(check.remedy)}};
}

report::Json gpu_json(const collectors::GpuFacts& gpu) {
  const Device& device = gpu.device;
  report::Json attributes = report::Json::object();
  for (const collectors::Attribute& attribute : gpu.attributes) attributes[attribute.name] = attribute.value;
  return {{"gpu", device.ordinal},
          {"name", device.name},
          {"uuid", device.uuid},
          {"pci_address", device.pci_address},
          {"compute_major", device.compute_major},
          {"compute_minor", device.compute_minor},
          {"sm_count", device.sm_count},
          {"sm_clock_khz", device.sm_clock_khz},
          {"memory_bytes", device.memory_bytes},
          {"memory_clock_khz", device.memory_clock_khz},
          {"memory_bus_bits", device.memory_bus_bits},
          {"ecc", device.ecc},
          {"l2_bytes", device.l2_bytes},
          {"max_persisting_bytes", device.max_persisting_bytes},
          {"max_window_bytes", device.max_window_bytes},
          {"iommu", to_string(gpu.pci.iommu)},
          {"acs", acs_state(gpu.pci)},
          {"acs_bridges", gpu.pci.redirecting_bridges},
          {"attributes", attributes}};
}

report::Json figure_json(const SelfTestFigure& figure) {
  return {{"name", figure.name}, {"expected", figure.expected}, {"measured", figure.measured}};
}

report::Json self_test_json(const SelfTest& test) {
  return {{"gpu", test.gpu},
          {"figures", report::array_of(test.figures, figure_json)},
          {"noise_bytes", test.figures.empty() ? report::Json() : report::Json(test.noise_bytes)},
          {"problem", if_known(test.problem)}};
}

report::Json speed_json(const collectors::CopySpeed& speed) {
  return {{"latency_ns", or_null(speed.latency_ns)},
          {"bytes_per_second", or_null(speed.bytes_per_second)},
          {"intact", or_null(speed.intact)}};
}

report::Json link_json(const collectors::PeerLink& link) {
  return {{"from", link.from},
          {"to", link.to},
          {"can_access", or_null(link.can_access)},
          {"off", speed_json(link.off)},
          {"on", speed_json(link.on)},
          {"problem", if_known(link.problem)}};
}

report::Json host_link_json(const HostLink& link) {
  return {{"gpu", link.gpu},
          {"name", if_known(link.model)},
          {"to_gpu_bytes_per_second", or_null(link.to_gpu_bytes_per_second)},
          {"to_host_bytes_per_second", or_null(link.to_host_bytes_per_second)}};
}

report::Json routes_json(const std::vector<GpuRoutes>& topology) {
  report::Json routes = report::Json::array();
  for (const GpuRoutes& row : topology) {
    for (const auto& [to, route] : row.routes) routes.push_back({{"from", row.gpu}, {"to", to}, {"route", route}});
  }
  return routes;
}

report::Json peer_finding_json(const PeerFinding& finding) {
  return {{"id", finding.id}, {"pairs", finding.pairs}, {"text", finding.text}, {"next_step", finding.next_step}};
}

}  // namespace

std::string diagnosis_json(const Diagnosis& diagnosis) {
  const MachineFacts& facts = diagnosis.facts;
  const report::Json versions{{"dramlens", DRAMLENS_VERSION},
                              {"driver", if_known(facts.host.driver_version)},
                              {"driver_cuda", if_known(facts.software.driver_cuda_version)},
                              {"toolkit", if_known(facts.software.toolkit_version)},
                              {"cupti_api", if_known(facts.software.cupti_api_version)}};
  const report::Json document{{"format", diagnosis_format},
                              {"can_profile", or_null(diagnosis.can_profile)},
                              {"versions", versions},
                              {"checks", report::array_of(diagnosis.checks, check_json)},
                              {"findings", report::array_of(diagnosis.findings, peer_finding_json)},
                              {"gpus", report::array_of(facts.gpus, gpu_json)},
                              {"self_tests", report::array_of(facts.self_tests, self_test_json)},
                              {"links", report::array_of(facts.links, link_json)},
                              {"host_links", report::array_of(facts.host_links, host_link_json)},
                              {"routes", routes_json(facts.topology)}};
  return document.dump(2, ' ', false, report::Json::error_handler_t::replace) + "\n";
}

}  // namespace dramlens::doctor
