#include <gtest/gtest.h>
#include <sys/wait.h>

#include <csignal>

#include "base/helper_command.h"
#include "base/wide_text.h"
#include "base/without_exceptions.h"

namespace dramlens {
namespace {

volatile std::sig_atomic_t children_seen = 0;

TEST(HelperCommand, RunsUnseenAndUnprofiled) {
  const auto before = std::signal(SIGCHLD, [](int) { children_seen = 1; });
  setenv("CUDA_INJECTION64_PATH", "library", 1);
  const int status = HelperCommand({"/bin/sh", "-c", "exit $CODE$CUDA_INJECTION64_PATH"}, {{"CODE", "7"}}).run_unseen();
  unsetenv("CUDA_INJECTION64_PATH");
  std::signal(SIGCHLD, before);
  EXPECT_EQ(WEXITSTATUS(status), 7);
  EXPECT_EQ(children_seen, 0);
  EXPECT_EQ(waitpid(-1, nullptr, WNOHANG | __WALL), -1);
}

TEST(HelperCommand, KeepsItsStatusWhereChildrenAreIgnored) {
  const auto before = std::signal(SIGCHLD, SIG_IGN);
  EXPECT_EQ(WEXITSTATUS(HelperCommand({"/bin/sh", "-c", "exit 3"}).run_unseen()), 3);
  EXPECT_EQ(std::signal(SIGCHLD, before), SIG_IGN);
  EXPECT_THROW(HelperCommand({"/no/such/command"}).run_unseen(), std::system_error);
}

TEST(WideText, BecomesUtf8) {
  EXPECT_EQ(to_utf8(L"a\u00e9\u20ac\U0001F600"), "a\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80");
  EXPECT_EQ(to_utf8(std::wstring{L'a', wchar_t{0xd800}, L'b'}), "a");
}

TEST(WithoutExceptions, TellsTheFirstFailure) {
  testing::internal::CaptureStderr();
  for (int i = 0; i < 3; ++i) {
    EXPECT_EQ(without_exceptions("it is lost", []() -> int { throw std::runtime_error("no room"); }), 0);
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "dramlens: it is lost: no room\n");
}

}  // namespace
}  // namespace dramlens
