// dramlens doctor: can this machine profile, and is it healthy?
#include <fmt/format.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <memory>

#include "cli/commands.h"
#include "doctor/checks.h"
#include "doctor/examine.h"
#include "doctor/print.h"
#include "doctor/saved/saved_output.h"
#include "profile/rank_list.h"
#include "report/import/input_text.h"
#include "report/render/output_file.h"

namespace dramlens::cli {
namespace {

struct DoctorRequest {
  std::string format = "text";
  std::string devices;
  std::vector<std::string> skipped;
  std::string saved_file;
  std::vector<std::string> probe;
};

doctor::Diagnosis diagnose_saved_file(const std::string& file) {
  try {
    return doctor::diagnose_saved_output(report::read_input(file, doctor::max_saved_output_bytes));
  } catch (const report::InputError& error) {
    throw report::InputError(fmt::format("{}: {}", file == "-" ? "standard input" : file, error.what()));
  }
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
  const doctor::Diagnosis diagnosis = saved ? diagnose_saved_file(request.saved_file) : diagnose_this_machine(request);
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
  CLI::Option* file = doctor
                          ->add_option("file", request->saved_file,
                                       "Judge saved output of nvbandwidth, p2pBandwidthLatencyTest or nvidia-smi topo "
                                       "-m instead; - is standard input")
                          ->type_name("FILE")
                          ->excludes("--devices", "--skip");
  const CLI::Option* flag = doctor->add_option("--p2p-matrix", request->saved_file, "The same as FILE")
                                ->type_name("FILE")
                                ->excludes("--devices", "--skip")
                                ->excludes(file);
  doctor->add_option(doctor::probe_flag, request->probe)->group("");
  doctor->footer("The exit status is 0 if profiling will work, and 1 if not, or if FILE shows a fault.");
  doctor->callback([request, file, flag, &exit_code] {
    if (!request->probe.empty()) return doctor::run_probe(request->probe);
    exit_code = print_diagnosis(*request, file->count() + flag->count() > 0) ? 0 : 1;
  });
}

}  // namespace dramlens::cli
