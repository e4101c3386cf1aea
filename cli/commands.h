// The subcommands. Each adds itself to `app`; one that can end with a status of its own sets `exit_code`.
// An exception from one is printed as "dramlens: message" and ends the command with status 2.
#pragma once

#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace dramlens::cli {

// Takes the program of `dramlens run` off the arguments: CLI11 would split "[a,b]" and act on "++" and "--help".
std::vector<std::string> take_profiled_command(std::vector<std::string>& arguments);

void add_run_command(CLI::App& app, int& exit_code, const std::vector<std::string>& command);
void add_report_command(CLI::App& app);
void add_diff_command(CLI::App& app);
void add_check_command(CLI::App& app, int& exit_code);
void add_doctor_command(CLI::App& app, int& exit_code);
void add_import_command(CLI::App& app);
void add_metrics_command(CLI::App& app, int& exit_code);
void add_manual_commands(CLI::App& app);

}  // namespace dramlens::cli
