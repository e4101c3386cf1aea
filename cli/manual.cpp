// The man page and shell completion, made from the same definitions as --help.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <memory>

#include "base/text.h"
#include "cli/commands.h"
#include "config/options/options.h"

namespace dramlens::cli {
namespace {

using Words = std::vector<std::string>;

std::vector<const CLI::App*> visible_commands(const CLI::App& app) {
  return app.get_subcommands([](const CLI::App* command) { return !command->get_group().empty(); });
}

std::vector<const CLI::Option*> visible_options(const CLI::App& command) {
  return command.get_options([](const CLI::Option* option) { return !option->get_group().empty(); });
}

Words flags_of(const CLI::Option& option) {
  Words flags;
  for (const std::string& letter : option.get_snames()) flags.push_back("-" + letter);
  for (const std::string& name : option.get_lnames()) flags.push_back("--" + name);
  return flags;
}

// A type's name lists them as "a|b", or as "TEXT:{a,b}" when CLI11 checks them.
Words choices_of(const CLI::Option& option) {
  const std::string type = option.get_type_name();
  if (const size_t open = type.find('{'); open != std::string::npos) {
    return split_at(type.substr(open + 1, type.find('}') - open - 1), ',');
  }
  return type.find('|') == std::string::npos ? Words{} : split_at(type, '|');
}

std::string value_name(const CLI::Option& option) {
  const Words choices = choices_of(option);
  if (!choices.empty()) return fmt::format("{}", fmt::join(choices, "|"));
  return option.get_items_expected_max() == 0 ? "" : split_at(option.get_type_name(), ':').front();
}

std::string roff(const std::string& text) {
  std::string escaped = "\\&";
  for (const char letter : text) {
    switch (letter) {
      case '\\': escaped += "\\e"; break;
      case '-': escaped += "\\-"; break;
      case '\n': escaped += "\n.br\n\\&"; break;
      default: escaped += letter;
    }
  }
  return escaped;
}

std::string man_entry(const std::string& term, const std::string& value, const std::string& text) {
  return fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(term), roff(value), roff(text));
}

std::string man_section(const CLI::App& command) {
  std::string usage = "dramlens " + command.get_name() + " [OPTIONS]";
  std::string entries;
  for (const CLI::Option* option : visible_options(command)) {
    if (option == command.get_help_ptr()) continue;
    if (option->nonpositional()) {
      const std::string flags = fmt::format("{}", fmt::join(flags_of(*option), ", "));
      entries += man_entry(flags, value_name(*option), option->get_description());
    } else {
      usage += " " + option->get_name() + (option->get_items_expected_max() > 1 ? "..." : "");
      entries += man_entry(option->get_name(), "", option->get_description());
    }
  }
  const std::string footer = command.get_footer().empty() ? "" : ".PP\n" + roff(command.get_footer()) + "\n";
  return fmt::format(".SS {}\n{}\n{}{}", roff(usage), roff(command.get_description()), entries, footer);
}

std::string man_page(const CLI::App& app) {
  std::string page = R"(.TH DRAMLENS 1 "" "dramlens )" DRAMLENS_VERSION R"("
.SH NAME
dramlens \- say where each GPU kernel's DRAM bytes came from
.SH SYNOPSIS
.B dramlens run
[\fIOPTIONS\fR] \fB\-\-\fR \fIPROGRAM\fR...
.br
.B dramlens
\fICOMMAND\fR [\fIOPTIONS\fR]
.SH DESCRIPTION
dramlens profiles an unmodified CUDA program.
For each kernel it leads from the bytes that the threads asked for to the bytes that DRAM counted,
and names the cause of each difference.
.SH COMMANDS
)";
  for (const CLI::App* command : visible_commands(app)) page += man_section(*command);
  page += ".SH ENVIRONMENT\n";
  page += man_entry("CUDA_INJECTION64_PATH", "", "The path of libdramlens.so here profiles without dramlens run.");
  for (const config::Option& option : config::run_options())
    page += man_entry(option.variable(), "", "As " + option.flag() + ".");
  return page + ".SH SEE ALSO\nThe manual, in share/doc/dramlens of the install.\n";
}

std::string completion_cases(const CLI::App& command) {
  std::string cases;
  Words all_flags;
  for (const CLI::Option* option : visible_options(command)) {
    for (const std::string& flag : flags_of(*option)) {
      all_flags.push_back(flag);
      if (option->get_items_expected_max() == 0) continue;
      cases +=
          fmt::format("    '{} {} '*) words='{}' ;;\n", command.get_name(), flag, fmt::join(choices_of(*option), " "));
    }
  }
  return cases + fmt::format("    '{} '*' -'*) words='{}' ;;\n", command.get_name(), fmt::join(all_flags, " "));
}

std::string bash_completion(const CLI::App& app) {
  Words names{"--help", "--version"};
  std::string cases;
  for (const CLI::App* command : visible_commands(app)) {
    names.push_back(command->get_name());
    cases += completion_cases(*command);
  }
  return fmt::format(R"(_dramlens() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD-1]}} words='' earlier
  COMPREPLY=()
  for earlier in "${{COMP_WORDS[@]:1:$((COMP_CWORD-1))}}"; do
    [[ $earlier == -- ]] && return 0
  done
  case "${{COMP_WORDS[1]}} $before $word" in
{}  esac
  ((COMP_CWORD == 1)) && words='{}'
  # shellcheck disable=SC2207
  [[ -z $words ]] || COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -o bashdefault -F _dramlens dramlens
)",
                     cases, fmt::join(names, " "));
}

}  // namespace

void add_manual_commands(CLI::App& app) {
  CLI::App* completion = app.add_subcommand("completion", "Print the script that completes dramlens in a shell");
  const auto shell = std::make_shared<std::string>();
  completion->add_option("shell", *shell, "bash or zsh")->required()->check(CLI::IsMember({"bash", "zsh"}));
  completion->callback([&app, shell] {
    if (*shell == "zsh") std::fputs("autoload -U +X bashcompinit && bashcompinit\n", stdout);
    std::fputs(bash_completion(app).c_str(), stdout);
  });
  // For the build.
  app.add_subcommand("man-page")->group("")->callback([&app] { std::fputs(man_page(app).c_str(), stdout); });
}

}  // namespace dramlens::cli
