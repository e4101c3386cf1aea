#include "report/render/output_file.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <fstream>

namespace dramlens::report {
namespace {

namespace fs = std::filesystem;

class OutputFile : public testing::Test {
 protected:
  void SetUp() override { fs::create_directories(folder); }
  void TearDown() override { fs::remove_all(folder); }

  static void put(const fs::path& file, const char* word) {
    write_output(file, [&](std::ostream& out) { out << word; });
  }
  static std::string word_in(const fs::path& file) {
    std::string word;
    std::ifstream(file) >> word;
    return word;
  }

  const fs::path folder = fs::path(testing::TempDir()) / ("dramlens-output-" + std::to_string(getpid()));
};

TEST_F(OutputFile, AFailedWriteLeavesTheOldFileAndNoDraft) {
  put(folder / "page", "old");
  const auto give_up = [](std::ostream& out) {
    out << "new";
    out.setstate(std::ios::badbit);
  };
  EXPECT_THROW(write_output(folder / "page", give_up), std::runtime_error);
  EXPECT_EQ(word_in(folder / "page"), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), fs::directory_iterator()), 1);
}

TEST_F(OutputFile, WritesThroughALink) {
  put(folder / "target", "old");
  fs::create_symlink("target", folder / "link");
  put(folder / "link", "new");
  EXPECT_EQ(word_in(folder / "target"), "new");
}

TEST_F(OutputFile, NamesTheFileAndTheCause) {
  EXPECT_THAT([&] { put(folder / "absent" / "page", "x"); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("absent/page: No such file")));
}

TEST_F(OutputFile, NeverReplacesAProfile) {
  std::ofstream(folder / "run.dramlens") << "profile";
  EXPECT_THROW(put(folder / "run.dramlens", "page"), std::runtime_error);
  EXPECT_EQ(word_in(folder / "run.dramlens"), "profile");
}

}  // namespace
}  // namespace dramlens::report
