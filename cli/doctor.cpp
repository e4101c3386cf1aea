// dramlens doctor: can this machine profile, and is it healthy?
#include <fmt/format.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <memory>

#include "cli/commands.h"
#include "doctor/checks.h"
#include "doctor/examine.h"
#include "doctor/peer_findings.h"
#include "doctor/peer_matrix.h"
#include "doctor/print.h"
#include "profile/rank_list.h"
#include "report/import/input_text.h"
#include "report/render/output_file.h"

namespace dramlens::cli {
namespace {

struct DoctorRequest {
  std::string format = "text";
  std::string devices;
  std::vector<std::string> skipped;
  std::string peer_matrix;
  std::vector<std::string> probe;
};

doctor::Diagnosis diagnose_saved_matrix(const std::string& file) {
  doctor::Diagnosis diagnosis;
  try {
    diagnosis.facts.links = doctor::read_peer_matrix(report::read_input(file, doctor::max_peer_matrix_bytes));
  } catch (const report::InputError& error) {
    throw report::InputError(fmt::format("{}: {}", file == "-" ? "standard input" : file, error.what()));
  }
  diagnosis.findings = doctor::judge_peer_links(diagnosis.facts);
  return diagnosis;
}

doctor::Diagnosis diagnose_this_machine(const DoctorRequest& request) {
  doctor::Examination examination{.self_test = std::ranges::count(request.skipped, "self-test") == 0,
                                  .copies = std::ranges::count(request.skipped, "p2p") == 0};
  if (!request.devices.empty()) {
    const auto gpus = parse_rank_list(request.devices);
    if (!gpus) throw std::runtime_error(fmt::format("--devices: \"{}\" is not a list like 0,2-3.", request.devices));
    examination.gpus = *gpus;
  }
  return doctor::diagnose(doctor::examine_machine(examination));
}

bool print_diagnosis(const DoctorRequest& request, bool saved) {
  const doctor::Diagnosis diagnosis =
      saved ? diagnose_saved_matrix(request.peer_matrix) : diagnose_this_machine(request);
  report::write_output("-", [&](std::ostream& out) {
    out << (request.format == "json" ? doctor::diagnosis_json(diagnosis)
                                     : doctor::diagnosis_text(diagnosis, report::style_for(STDOUT_FILENO)));
  });
  return diagnosis.can_profile.value_or(diagnosis.findings.empty());
}

}  // namespace

void add_doctor_command(CLI::App& app, int& exit_code) {
  const auto request = std::make_shared<DoctorRequest>();
  CLI::App* doctor = app.add_subcommand("doctor", "Check that this machine can profile, and that its GPUs are healthy");
  doctor->add_option("--format", request->format, "text by default")->check(CLI::IsMember({"text", "json"}));
  doctor->add_option("--devices", request->devices, "Examine only these GPUs")->type_name("LIST");
  doctor->add_option("--skip", request->skipped, "Leave out tests that run on the GPUs")
      ->delimiter(',')
      ->check(CLI::IsMember({"self-test", "p2p"}));
  const CLI::Option* saved =
      doctor->add_option("--p2p-matrix", request->peer_matrix, "Judge saved p2pBandwidthLatencyTest output instead")
          ->type_name("FILE")
          ->excludes("--devices", "--skip");
  doctor->add_option(doctor::probe_flag, request->probe)->group("");
  doctor->footer("The exit status is 0 if profiling will work, and 1 if not, or if --p2p-matrix shows a fault.");
  doctor->callback([request, saved, &exit_code] {
    if (!request->probe.empty()) return doctor::run_probe(request->probe);
    exit_code = print_diagnosis(*request, saved->count() > 0) ? 0 : 1;
  });
}

}  // namespace dramlens::cli
