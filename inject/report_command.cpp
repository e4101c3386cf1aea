#include "inject/report_command.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/wait.h>

#include <cstring>

#include "base/helper_command.h"
#include "base/messages.h"
#include "base/text.h"
#include "config/output/installation.h"
#include "config/output/output_folder.h"

namespace dramlens::inject {

ReportCommand::ReportCommand() {
  static const char in_this_library = 0;
  Dl_info self{};
  if (dladdr(&in_this_library, &self) != 0) m_command = config::command_path_beside(self.dli_fname);
}

void ReportCommand::run(const std::filesystem::path& own_profile, bool quiet) const {
  std::vector<std::string> words{m_command, "report", own_profile.parent_path(), "-o",
                                 config::report_folder(own_profile) / "report.html"};
  std::vector<std::string> all_words = words;
  if (quiet) all_words.emplace_back("--quiet");
  std::string cause;
  try {
    // What is preloaded is meant for the program. A command that fails says why itself.
    const int status = HelperCommand(all_words, {{"LD_PRELOAD", ""}}).run_unseen();
    if (!WIFSIGNALED(status)) return;
    cause = fmt::format("it was ended by a signal ({})", strsignal(WTERMSIG(status)));
  } catch (const std::system_error& error) {
    cause = error.what();
  }
  words.front() = "dramlens";
  tell(fmt::format("the profile is complete, but there is no report: {}. Run: {}", cause, shell_words(words)));
}

}  // namespace dramlens::inject
