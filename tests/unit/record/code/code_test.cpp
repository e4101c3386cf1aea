#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <random>
#include <sstream>

#include "record/code/cubin_index.h"
#include "record/code/elf_image.h"
#include "tests/unit/fuzz_rounds.h"

namespace dramlens::record {
namespace {

std::string cubin(const std::string& name) {
  return (std::ostringstream() << std::ifstream(DRAMLENS_CUBINS "/" + name + ".cubin", std::ios::binary).rdbuf()).str();
}

std::string traits(const CubinIndex& index, const char* kernel) {
  const std::optional<KernelCode> code = index.find(kernel);
  if (!code) return "unknown";
  return std::string(code->prints ? "prints" : "") + (code->uses_heap ? "heap" : "") +
         (code->launches_kernels ? "launches" : "");
}

std::string renamed(std::string image, const std::string& from, const std::string& to) {
  for (size_t at = image.find(from); at != std::string::npos; at = image.find(from, at + 1)) {
    image.replace(at, from.size(), to);
  }
  return image;
}

class Cubin : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { index.add(cubin(GetParam())); }

  CubinIndex index;
};

TEST_P(Cubin, EachKernelHasTheTraitsOfWhatItCanCall) {
  EXPECT_EQ(traits(index, "quiet"), "");
  EXPECT_EQ(traits(index, "prints"), "prints");
  EXPECT_EQ(traits(index, "prints_two_calls_down"), "prints");
  EXPECT_EQ(traits(index, "prints_through_a_pointer"), "prints");
  EXPECT_EQ(traits(index, "allocates"), "heap");
  EXPECT_EQ(traits(index, "frees"), "heap");
  EXPECT_EQ(traits(index, "launches"), GetParam() == "relocatable" ? "launches" : "unknown");
  EXPECT_EQ(traits(index, "_Z5checki"), "unknown");
}

TEST_P(Cubin, TheVariablesAreThoseThatKernelsCanWrite) {
  index.add(cubin(GetParam()));
  const KernelCode code = index.find("quiet").value();
  ASSERT_EQ(code.variables.size(), 1U);
  std::map<std::string, bool> is_managed;
  for (const DeviceVariable& variable : *code.variables[0]) is_managed[variable.name] = variable.managed;
  const std::map<std::string, bool> declared{
      {"counter", false}, {"handlers", false}, {"initialised", false}, {"shared_with_host", true}};
  EXPECT_EQ(is_managed, declared);
}

TEST_P(Cubin, WithoutACallGraphEveryKernelIsSuspect) {
  CubinIndex other;
  other.add(renamed(cubin(GetParam()), ".nv.callgraph", ".nv.something"));
  EXPECT_TRUE(other.find("quiet").value().prints);
}

TEST_P(Cubin, NamesakesShareTheirWorstTraits) {
  index.add(renamed(renamed(cubin(GetParam()), "quiet", "other"), "frees", "quiet"));
  index.add(cubin(GetParam()));
  EXPECT_EQ(traits(index, "quiet"), "heap");
}

TEST_P(Cubin, ADamagedImageIsReadWithinItsBounds) {
  const std::string original = cubin(GetParam());
  const ElfImage whole(original);
  const size_t headers = original.size() - whole.sections().size() * sizeof(Elf64_Shdr);
  unsigned still_found = 0;
  const unsigned rounds = fuzz_rounds(500);
  for (unsigned seed = 0; seed < rounds && !HasFailure(); ++seed) {
    std::mt19937 random(seed);
    std::string image = original;
    for (unsigned changes = 1 + random() % 24; changes > 0; --changes) {
      const std::array<size_t, 3> places{random() % sizeof(Elf64_Ehdr), headers + random() % (image.size() - headers),
                                         random() % image.size()};
      image[places.at(random() % places.size())] = static_cast<char>(random() % 2 == 0 ? random() : 0xff);
    }
    if (random() % 4 == 0) image.resize(random() % image.size());

    const auto is_inside = [&image](std::string_view part) {
      return part.empty() || (part.data() >= image.data() && part.data() + part.size() <= image.data() + image.size());
    };
    const ElfImage damaged(image);
    for (const auto& section : damaged.sections()) ASSERT_TRUE(is_inside(section.name) && is_inside(section.bytes));
    for (const auto& symbol : damaged.symbols(SHT_SYMTAB)) ASSERT_TRUE(is_inside(symbol.name));
    CubinIndex other;
    other.add(image);
    still_found += other.find("quiet") ? 1 : 0;
  }
  EXPECT_TRUE(still_found > 0 && still_found < rounds);
}

INSTANTIATE_TEST_SUITE_P(Each, Cubin, testing::Values("turing", "debug", "relocatable", "newest"),
                         [](const auto& name) { return name.param; });

TEST(CubinIndex, KernelsOfOneNameAreNamesakesIfTheirCodeDiffers) {
  const auto cubin = [](const char* name) {
    return (std::ostringstream() << std::ifstream(std::string(DRAMLENS_CUBINS "/") + name + ".cubin").rdbuf()).str();
  };
  CubinIndex index;
  for (int load = 0; load < 2; ++load) index.add(cubin("turing"));
  EXPECT_FALSE(index.find("quiet").value().has_namesakes);
  index.add(cubin("debug"));
  EXPECT_TRUE(index.find("quiet").value().has_namesakes);
}

TEST(CubinIndex, WhatIsNoElfImageHasNoKernels) {
  CubinIndex index;
  for (const char* image : {"", "\177ELF", ".visible .entry quiet()"}) index.add(image);
  EXPECT_FALSE(index.find("quiet"));
}

}  // namespace
}  // namespace dramlens::record
