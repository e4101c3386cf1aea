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
#include "cli/run_deepspeed.h"

namespace dramlens::cli {
namespace {

using Words = std::vector<std::string>;

std::string output_of(const Words& command) {
  FILE* output = popen((shell_words(command) + " 2>&1 </dev/null").c_str(), "r");
  if (!output) return {};
  std::string text;
  std::array<char, 4096> chunk{};
  while (const size_t size = std::fread(chunk.data(), 1, chunk.size(), output)) text.append(chunk.data(), size);
  pclose(output);
  return text;
}

// Empty if the word names no file, here or on the PATH.
std::filesystem::path find_program(const std::string& word) {
  std::error_code ignored;
  for (const std::string& folder : split_at(environment_value("PATH") + ":.", ':')) {
    std::filesystem::path file =
        word.find('/') == std::string::npos ? folder / std::filesystem::path(word) : std::filesystem::path(word);
    if (std::filesystem::is_regular_file(file, ignored)) return file;
  }
  return {};
}

// Later words are the program's own. A word right after a flag may be that flag's value, so it has to exist.
Words::iterator end_of_launcher_options(Words& command) {
  auto word = command.begin() + 1;
  for (; word != command.end(); ++word) {
    const std::string& before = *(word - 1);
    const bool may_be_value = before.starts_with('-') && before.find('=') == std::string::npos;
    if (!word->starts_with('-') && (!may_be_value || !find_program(*word).empty())) break;
  }
  return word;
}

// What Open MPI's variables and parameter files set, as the ompi_info of that same installation lists it.
std::string open_mpi_parameters(const std::string& launcher) {
  std::error_code ignored;
  const auto beside = std::filesystem::canonical(find_program(launcher), ignored).parent_path() / "ompi_info";
  const std::string program = std::filesystem::exists(beside, ignored) ? beside.string() : "ompi_info";
  return output_of({program, "--param", "mca", "base", "--level", "9", "--parsable"});
}

std::string open_mpi_parameter(const std::string& name, const std::string& listing) {
  if (std::string value = environment_value("OMPI_MCA_" + name); !value.empty()) return value;
  const std::string start = fmt::format("mca:mca:base:param:{}:value:", name);
  for (const std::string& line : split_at(listing, '\n')) {
    if (!line.starts_with(start)) continue;
    // A value with a colon is listed in quotes.
    const std::string value = line.substr(start.size());
    return value.find(':') != std::string::npos && value.starts_with('"') ? value.substr(1, value.size() - 2) : value;
  }
  return {};
}

// Null unless the command has `--mca NAME VALUE`.
std::string* open_mpi_argument(Words& command, const std::string& name) {
  const auto found = std::find(command.begin(), command.end(), name);
  return command.end() - found > 1 ? &*(found + 1) : nullptr;
}

Words through_open_mpi(Words command, const Words& variables) {
  // Open MPI refuses -x beside this list, so extend the list where there is one.
  const std::string list_name = "mca_base_env_list";
  const std::string listing = open_mpi_parameters(command.front());
  const std::string* typed_delimiter = open_mpi_argument(command, list_name + "_delimiter");
  std::string delimiter =
      typed_delimiter != nullptr ? *typed_delimiter : open_mpi_parameter(list_name + "_delimiter", listing);
  if (delimiter.empty()) delimiter = ";";
  const std::string more = fmt::format("{}{}", delimiter, fmt::join(variables, delimiter));
  if (std::string* typed_list = open_mpi_argument(command, list_name)) {
    *typed_list += more;
    return command;
  }
  if (const std::string list = open_mpi_parameter(list_name, listing); !list.empty()) {
    setenv(("OMPI_MCA_" + list_name).c_str(), (list + more).c_str(), 1);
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
  if (name == "deepspeed" || name == "ds") return Launcher::deepspeed;
  if (name != "mpirun" && name != "mpiexec" && name != "orterun" && name != "oshrun") return Launcher::none;
  const std::string version = output_of({program, "--version"});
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
    case Launcher::deepspeed: export_through_deepspeed(variables); break;
    case Launcher::none: break;
  }
  return command;
}

}  // namespace dramlens::cli
