// dramlens run: starts a program with the library injected, and writes the report when it has ended.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <optional>

#include "base/messages.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/run_child.h"
#include "cli/run_folder.h"
#include "cli/run_launcher.h"
#include "config/job/identity.h"
#include "config/options/options.h"
#include "config/options/output_pattern.h"
#include "config/output/installation.h"
#include "config/output/output_folder.h"

namespace dramlens::cli {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr const char* output_variable = "DRAMLENS_OUTPUT";
constexpr const char* injection_variables[] = {"CUDA_INJECTION64_PATH", "NVTX_INJECTION64_PATH"};

void set_variable(const std::string& name, const std::string& value) {
  setenv(name.c_str(), value.c_str(), 1);
}

// The library reads only variables, so flags become variables and are checked by the same code.
void export_flags(const CLI::App& run) {
  for (const config::Option& option : config::run_options()) {
    const Words& values = run.get_option(option.flag())->results();
    if (values.empty()) continue;
    if (std::find(values.begin(), values.end(), "") != values.end()) {
      throw SettingsError(option.flag() + ": the value is empty");
    }
    const std::string joined = fmt::format("{}", fmt::join(values, std::string(1, option.separator)));
    set_variable(option.variable(), option.separator != 0 ? joined : values.back());
  }
}

void inject(const fs::path& library) {
  const fs::path other_tool = environment_value(injection_variables[0]);
  if (!other_tool.empty() && other_tool.filename() != library.filename()) {
    tell(fmt::format("CUDA injects only one tool, so dramlens takes the place of {}.", other_tool.string()));
  }
  for (const char* variable : injection_variables) set_variable(variable, library);
}

Words variables_to_forward() {
  Words names{injection_variables[0], injection_variables[1], config::run_variable, config::wrapper_variable};
  for (const config::Option& option : config::run_options()) names.push_back(option.variable());
  std::erase_if(names, [](const std::string& name) { return environment_value(name).empty(); });
  return names;
}

int run_unprofiled(const Words& command, const std::string& problem, const std::optional<config::Job>& job) {
  if (!job || job->rank == 0) tell(problem + " The program runs without profiling.");
  return become(command);
}

int run_profiled(const Words& command, const config::Settings& settings, bool joins_outer_run) {
  std::optional<config::Job> job = config::detect_job();
  if (job && job->size == 1) job.reset();
  const fs::path library = config::injection_library_path();
  if (!fs::exists(library)) {
    return run_unprofiled(command, library.string() + " is missing. Install a dramlens that was built with CUDA.", job);
  }
  // The program may change its folder, and its children have other pids.
  const fs::path output = fs::absolute(config::expand_output_pattern(settings.output));
  const Launcher launcher = recognize_launcher(command.front());
  const auto profiled_command = [&] {
    inject(library);
    set_variable(output_variable, config::literal_output_pattern(output));
    return forward_variables(launcher, command, variables_to_forward());
  };
  // A batch job starts after we are gone, so its processes write their own reports.
  if (joins_outer_run || launcher == Launcher::sbatch) return become(profiled_command());

  std::optional<RunFolder> folder;
  try {
    folder.emplace(output, job);
  } catch (const config::OutputError& error) {
    return run_unprofiled(command, error.what(), job);
  }
  set_variable(config::run_variable, folder->run_name());
  set_variable(config::wrapper_variable, folder->members().own_entry());
  const Outcome outcome = run_child(profiled_command());
  try {
    folder->finish(outcome, settings, launcher != Launcher::none);
  } catch (const std::exception& error) {
    tell(error.what());
  }
  return pass_on(outcome);
}

bool takes_next_word(const std::string& word) {
  const auto& options = config::run_options();
  return std::any_of(options.begin(), options.end(), [&word](const config::Option& option) {
    return !option.value_name.empty() && (word == option.flag() || word == std::string{'-', option.letter});
  });
}

void add_option(CLI::App& run, const config::Option& option) {
  const std::string names = option.letter != 0 ? fmt::format("-{},{}", option.letter, option.flag()) : option.flag();
  if (option.value_name.empty()) {
    run.add_flag(names, option.help);
  } else {
    run.add_option(names, option.help)->type_name(option.value_name)->expected(1)->take_all();
  }
}

}  // namespace

Words take_profiled_command(Words& arguments) {
  if (arguments.empty() || arguments.front() != "run") return {};
  auto word = arguments.begin() + 1;
  while (word != arguments.end() && word->starts_with('-') && *word != "--") {
    word += takes_next_word(*word) && word + 1 != arguments.end() && *(word + 1) != "--" ? 2 : 1;
  }
  Words command(word != arguments.end() && *word == "--" ? word + 1 : word, arguments.end());
  arguments.erase(word, arguments.end());
  return command;
}

void add_run_command(CLI::App& app, int& exit_code, const Words& command) {
  CLI::App* run = app.add_subcommand("run", "Profile a program and write its report");
  for (const config::Option& option : config::run_options()) add_option(*run, option);
  run->add_option("command", "The program and its arguments, after --")->expected(1, -1)->type_name("");
  run->footer(
      "Each option has a variable: --kernel-name is DRAMLENS_KERNEL_NAME. The exit status is the program's, or 2 for "
      "a bad option.");
  run->callback([run, &exit_code, command] {
    const bool joins_outer_run = config::is_wrapped() && run->count("--output") == 0;
    export_flags(*run);
    const config::Settings settings = config::settings_from_environment();
    if (command.empty()) throw SettingsError("name the program to profile: dramlens run [OPTIONS] -- COMMAND...");
    exit_code = run_profiled(command, settings, joins_outer_run);
  });
}

}  // namespace dramlens::cli
