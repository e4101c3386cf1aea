#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <exception>
#include <string>
#include <vector>

#include "base/messages.h"
#include "cli/commands.h"

namespace dramlens::cli {
namespace {

constexpr int error_status = 2;

int fail(const std::string& message) {
  tell(message);
  return error_status;
}

std::string help_command(const CLI::App& app) {
  const auto chosen = app.get_subcommands();
  return chosen.empty() ? "dramlens --help" : fmt::format("dramlens {} --help", chosen.front()->get_name());
}

int dispatch(std::vector<std::string> arguments) {
  CLI::App app{"Says where each GPU kernel's DRAM bytes came from.", "dramlens"};
  app.set_version_flag("--version", "dramlens " DRAMLENS_VERSION);
  app.require_subcommand(0, 1);
  int exit_code = 0;
  add_run_command(app, exit_code, take_profiled_command(arguments));
  add_report_command(app);
  add_diff_command(app);
  add_check_command(app, exit_code);
  add_doctor_command(app, exit_code);
  add_import_command(app);
  add_metrics_command(app, exit_code);
  add_manual_commands(app);
  try {
    app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::Success& help_or_version) {
    return app.exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    return fail(fmt::format("{}. See `{}`.", error.what(), help_command(app)));
  }
  if (app.get_subcommands().empty()) {
    std::fputs(app.help().c_str(), stderr);
    return error_status;
  }
  return exit_code;
}

}  // namespace
}  // namespace dramlens::cli

int main(int argc, char** argv) {
  try {
    return dramlens::cli::dispatch({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    return dramlens::cli::fail(error.what());
  }
}
