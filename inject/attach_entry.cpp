#include "inject/attach_entry.h"

#include <algorithm>

#include "base/own_thread.h"
#include "base/text.h"
#include "config/options/options.h"
#include "inject/attachment.h"

namespace dramlens::inject {
namespace {

// This is not destroyed at exit, when its thread may still run.
Attachment* current_attachment = nullptr;

config::Settings settings_from(const char* const* options) {
  config::Settings settings;
  settings.quiet = true;
  std::vector<std::string> typed;
  for (; options[0] != nullptr; options += 2) {
    const auto option = std::ranges::find(config::run_options(), options[0], &config::Option::name);
    if (option == config::run_options().end()) throw SettingsError(std::string("there is no option ") + options[0]);
    try {
      option->apply(settings, options[1]);
    } catch (const SettingsError& error) {
      throw SettingsError(option->name + ": " + error.what());
    }
    if (option->name != "output") typed.insert(typed.end(), {option->flag(), options[1]});
  }
  settings.as_typed = shell_words(typed);
  return settings;
}

template <class Action>
void with_attachment(const char* consequence, Action&& action) noexcept {
  if (current_attachment == nullptr || !current_attachment->is_of_this_process()) return;
  const OwnCalls own;
  without_exceptions(consequence, action);
}

}  // namespace
}  // namespace dramlens::inject

using dramlens::inject::Attachment;
using dramlens::inject::current_attachment;
using dramlens::inject::with_attachment;

const char* dramlens_attach(const char* run, const char* const* options) noexcept {
  static std::string failure;
  if (current_attachment != nullptr) return "in-use this process was forked while its parent was being profiled.";
  try {
    const dramlens::OwnCalls own;
    current_attachment = Attachment::begin(dramlens::inject::settings_from(options), run).release();
    return nullptr;
  } catch (const dramlens::Problem& problem) {
    failure = problem.id + std::string(" ") + problem.what();
  } catch (const dramlens::SettingsError& error) {
    failure = std::string("bad-option ") + error.what();
  } catch (const std::exception& error) {
    failure = std::string("internal-error ") + error.what();
  }
  return failure.c_str();
}

void dramlens_start_recording() noexcept {
  with_attachment("nothing is recorded", [] { current_attachment->start_recording(); });
}

bool dramlens_has_work_ended() noexcept {
  bool has_ended = true;
  with_attachment("the GPU was not waited for", [&] { has_ended = current_attachment->has_work_ended(); });
  return has_ended;
}

void dramlens_detach() noexcept {
  with_attachment("the profile is incomplete",
                  [] { Attachment::end(std::unique_ptr<Attachment>(std::exchange(current_attachment, nullptr))); });
}
