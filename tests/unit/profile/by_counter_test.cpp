#include "profile/by_counter.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <string>
#include <thread>

namespace dramlens {
namespace {

using testing::ElementsAre;
using testing::Pair;

TEST(ByCounter, HoldsEachNameOnceAndInOrder) {
  ByCounter<int> counts;
  for (const char* name : {"b", "d", "a", "c", "d", "b", "d"}) ++counts[name];
  EXPECT_THAT(counts, ElementsAre(Pair("a", 1), Pair("b", 2), Pair("c", 1), Pair("d", 3)));
}

TEST(ByCounter, KeepsItsOwnCopyOfAName) {
  ByCounter<int> counts;
  std::string name = "first";
  counts[name] = 1;
  name = "later";
  EXPECT_THAT(counts, ElementsAre(Pair("first", 1)));
}

TEST(ByCounter, FindsACounterUnderItsOtherName) {
  ByCounter<int> counts;
  counts[counter::dram_read.other_name] = 7;
  EXPECT_THAT(counts.find(counter::dram_read), testing::Pointee(7));
  EXPECT_EQ(counts.find(counter::dram_write), nullptr);
}

TEST(LastingName, ThreadsThatAddTheSameNamesEachGetTheirText) {
  constexpr int names = 5000;  // more than the table has chains
  std::array<int, 4> right{};
  {
    std::vector<std::jthread> threads;
    threads.reserve(right.size());
    for (int& count : right) {
      threads.emplace_back([&count] {
        for (int i = 0; i < names; ++i) count += static_cast<int>(lasting_name(std::to_string(i)) == std::to_string(i));
      });
    }
  }
  EXPECT_THAT(right, testing::Each(names));
  EXPECT_EQ(static_cast<const void*>(lasting_name("7").data()), lasting_name(std::to_string(7)).data());
}

}  // namespace
}  // namespace dramlens
