// Stands in for a CUDA program with libdramlens.so in it, so that launchers can be tested without a GPU. It makes the
// library's calls to config/, and records one made-up kernel. Like the library, it is off without the variable.
//
// The arguments are steps, done in order while the profile is open:
//   meet:DIR:N   wait until N processes have come here, as MPI_Init does
//   run:COMMAND  run a shell command
//   duration     end the recording, as --duration does
//   kill:RANK    die of SIGKILL if this is that rank
//   exit:STATUS  end with this status
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <thread>

#include "base/text.h"
#include "config/job/identity.h"
#include "config/job/process_tree.h"
#include "config/options/settings.h"
#include "config/output/output_folder.h"
#include "profile/profile_file.h"
#include "report/render/publish.h"

namespace dramlens {
namespace {

namespace fs = std::filesystem;

class Recording {
 public:
  Recording(const config::Settings& settings, const Process& process)
      : m_quiet(settings.quiet), m_process(process), m_file(config::claim_profile_path(settings.output, process)) {
    m_writer.emplace(m_file);
    m_writer->commit(
        {.process = m_process,
         .devices = {{.id = 1, .name = "Synthetic GPU", .uuid = "GPU-synthetic-" + config::process_address()}},
         .shapes = {{.id = 1, .device = 1, .name = "synthetic", .grid = {1, 1, 1}, .block = {32, 1, 1}}},
         .tallies = {{.shape = 1, .launches = 10, .total_ns = 10'000, .min_ns = 1000, .max_ns = 1000}}});
  }

  void end(config::Ending ending) {
    if (!m_writer) return;
    m_process.complete = true;
    m_writer->commit({.process = m_process});
    m_writer.reset();
    const std::vector<fs::path> profiles = config::profiles_to_report(m_file, m_process, ending);
    if (!profiles.empty()) report::publish_report(profiles, config::report_folder(m_file), !m_quiet);
  }

 private:
  bool m_quiet;
  Process m_process;
  fs::path m_file;
  std::optional<ProfileWriter> m_writer;
};

void meet(const fs::path& place, int count) {
  fs::create_directories(place / config::process_address());
  for (int turn = 0; std::distance(fs::directory_iterator(place), fs::directory_iterator()) < count; ++turn) {
    if (turn == 6000) throw std::runtime_error("the others never came");
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

int follow(const std::vector<std::string>& steps) {
  const config::Settings settings = config::settings_from_environment();
  Process process = config::identify_process();
  process.mode = to_string(settings.mode);
  process.settings = settings.as_typed;
  process.profiled_ranks = settings.ranks;
  std::optional<Recording> recording;
  if (!environment_value("CUDA_INJECTION64_PATH").empty() && settings.profiles_rank(process.rank)) {
    recording.emplace(settings, process);
  }
  int status = 0;
  for (const std::string& step : steps) {
    const std::vector<std::string> parts = split_at(step, ':');
    if (parts[0] == "meet") meet(parts.at(1), std::stoi(parts.at(2)));
    if (parts[0] == "run" && std::system(step.substr(4).c_str()) != 0) status = 1;
    if (parts[0] == "duration" && recording) recording->end(config::Ending::duration_over);
    if (parts[0] == "kill" && process.rank.value_or(0) == std::stoi(parts.at(1))) std::raise(SIGKILL);
    if (parts[0] == "exit") status = std::stoi(parts.at(1));
  }
  if (recording) recording->end(config::Ending::process_exit);
  return status;
}

}  // namespace
}  // namespace dramlens

int main(int argc, char** argv) {
  try {
    return dramlens::follow({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "synthetic_process: %s\n", error.what());
    return 1;
  }
}
