#include "cli/run_launcher.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string_view>

#include "base/text.h"

namespace dramlens::cli {
namespace {

using Words = std::vector<std::string>;

std::string version_text(const std::string& program) {
  FILE* output = popen((shell_words({program, "--version"}) + " 2>&1 </dev/null").c_str(), "r");
  if (!output) return {};
  std::array<char, 1024> text{};
  const size_t size = std::fread(text.data(), 1, text.size(), output);
  pclose(output);
  return {text.data(), size};
}

bool names_a_program(const std::string& word) {
  std::error_code ignored;
  if (std::filesystem::is_regular_file(word, ignored)) return true;
  const Words folders = split_at(environment_value("PATH"), ':');
  return std::any_of(folders.begin(), folders.end(), [&](const std::string& folder) {
    return std::filesystem::is_regular_file(std::filesystem::path(folder) / word, ignored);
  });
}

// Later words are the program's own. A word right after a flag may be that flag's value, so it has to exist.
Words::iterator end_of_launcher_options(Words& command) {
  auto word = command.begin() + 1;
  for (; word != command.end(); ++word) {
    const std::string& before = *(word - 1);
    const bool may_be_value = before.starts_with('-') && before.find('=') == std::string::npos;
    if (!word->starts_with('-') && (!may_be_value || names_a_program(*word))) break;
  }
  return word;
}

Words through_open_mpi(Words command, const Words& variables) {
  // Open MPI refuses -x beside this list, so extend the list where there is one.
  constexpr const char* list_variable = "OMPI_MCA_mca_base_env_list";
  std::string delimiter = environment_value("OMPI_MCA_mca_base_env_list_delimiter");
  if (delimiter.empty()) delimiter = ";";
  const std::string more = fmt::format("{}{}", delimiter, fmt::join(variables, delimiter));
  if (const auto name = std::find(command.begin(), command.end(), "mca_base_env_list"); command.end() - name > 1) {
    *(name + 1) += more;
    return command;
  }
  if (const std::string list = environment_value(list_variable); !list.empty()) {
    setenv(list_variable, (list + more).c_str(), 1);
    return command;
  }
  // -x holds only for one of the programs that ':' separates.
  Words result;
  for (const std::string& word : command) {
    result.push_back(word);
    if (result.size() > 1 && word != ":") continue;
    for (const std::string& variable : variables) result.insert(result.end(), {"-x", variable});
  }
  return result;
}

// Hydra forwards everything unless told otherwise, with -genvnone or -genvlist.
Words through_hydra(Words command, const Words& variables) {
  for (const std::string& variable : variables) {
    command.insert(command.begin() + 1, {"-genv", variable, environment_value(variable)});
  }
  return command;
}

std::string extended_export_list(const std::string& list, const Words& variables) {
  const std::string first = split_at(list, ',').front();
  if (strcasecmp(first.c_str(), "ALL") == 0) return list;
  const bool is_empty = strcasecmp(list.c_str(), "NONE") == 0 || strcasecmp(list.c_str(), "NIL") == 0;
  return fmt::format("{}{}", is_empty ? "" : list + ",", fmt::join(variables, ","));
}

// Slurm forwards everything unless told otherwise, with --export or with `list_variable`.
Words through_slurm(Words command, const Words& variables, const char* list_variable) {
  if (const std::string list = environment_value(list_variable); !list.empty()) {
    setenv(list_variable, extended_export_list(list, variables).c_str(), 1);
  }
  constexpr std::string_view flag = "--export=";
  const auto end = end_of_launcher_options(command);
  for (auto word = command.begin() + 1; word != end; ++word) {
    if (*(word - 1) == "--export") {
      *word = extended_export_list(*word, variables);
    } else if (word->starts_with(flag)) {
      word->replace(flag.size(), std::string::npos, extended_export_list(word->substr(flag.size()), variables));
    }
  }
  return command;
}

}  // namespace

Launcher recognize_launcher(const std::string& program) {
  const std::string name = std::filesystem::path(program).stem();
  if (program.ends_with(".sh") || program.ends_with(".py")) return Launcher::none;
  if (name == "srun") return Launcher::srun;
  if (name == "sbatch") return Launcher::sbatch;
  if (name != "mpirun" && name != "mpiexec" && name != "orterun" && name != "oshrun") return Launcher::none;
  const std::string version = version_text(program);
  const auto mentions = [&version](const char* text) { return version.find(text) != std::string::npos; };
  if (mentions("Open MPI") || mentions("OpenRTE") || mentions("Spectrum MPI")) return Launcher::open_mpi;
  if (mentions("HYDRA") || mentions("Intel(R) MPI")) return Launcher::hydra;
  return Launcher::none;
}

Words forward_variables(Launcher launcher, Words command, const Words& variables) {
  switch (launcher) {
    case Launcher::open_mpi: return through_open_mpi(std::move(command), variables);
    case Launcher::hydra: return through_hydra(std::move(command), variables);
    case Launcher::srun: return through_slurm(std::move(command), variables, "SLURM_EXPORT_ENV");
    case Launcher::sbatch: return through_slurm(std::move(command), variables, "SBATCH_EXPORT");
    case Launcher::none: break;
  }
  return command;
}

}  // namespace dramlens::cli
