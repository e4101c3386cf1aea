#include "record/safety/gate.h"

#include <gtest/gtest.h>
#include <pthread.h>

#include <future>
#include <numeric>
#include <thread>

namespace dramlens::record {
namespace {

using namespace std::chrono_literals;

class GateTest : public testing::Test {
 protected:
  // Another thread enters, and stays inside until `may_leave` is set.
  std::jthread hold(bool forbids_passing) {
    std::promise<void> is_inside;
    std::jthread holder([&, forbids_passing] {
      gate.enter([&](int&) {
        if (forbids_passing) progress.forbid_passing();
        is_inside.set_value();
        may_leave.get_future().wait_for(10s);
        if (forbids_passing) progress.allow_passing();
      });
    });
    is_inside.get_future().wait();
    return holder;
  }

  GateProgress progress;
  Gate<int> gate{progress, 100ms, 0};
  std::promise<void> may_leave;
};

TEST_F(GateTest, LetsOneThreadInAtATime) {
  Gate<int> patient(progress, 10s, 0);
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int i = 0; i < 5000; ++i) patient.enter([](int& count) { ++count; });
    });
  }
  threads.clear();
  EXPECT_TRUE(patient.enter([](int count) { EXPECT_EQ(count, 4 * 5000); }));
}

TEST_F(GateTest, AShortWaitEndsWithoutHarm) {
  std::jthread holder = hold(false);
  EXPECT_FALSE(gate.enter([](int&) { FAIL(); }, 10ms));
  may_leave.set_value();
  holder.join();
  EXPECT_TRUE(gate.enter([](int&) {}));
}

TEST_F(GateTest, AStuckHolderIsPassedForGood) {
  std::jthread holder = hold(false);
  EXPECT_FALSE(gate.enter([](int&) { FAIL(); }));
  EXPECT_FALSE(progress.forbid_passing()) << "the holder could begin a replay";
  may_leave.set_value();
  holder.join();
  EXPECT_FALSE(gate.enter([](int&) { FAIL(); }));
}

TEST_F(GateTest, AReplayIsNeverPassed) {
  const std::jthread holder = hold(true);
  auto waiter = std::async(std::launch::async, [this] { return gate.enter([](int&) {}); });
  EXPECT_EQ(waiter.wait_for(400ms), std::future_status::timeout);
  may_leave.set_value();
  EXPECT_TRUE(waiter.get());
}

TEST_F(GateTest, AThreadWithLittleStackBorrowsOne) {
  const auto work = [](void* data) -> void* {
    auto& gate = *static_cast<Gate<int>*>(data);
    gate.enter([](int& sum) {
      std::array<int, 1 << 20> frame;
      frame.fill(1);
      sum = std::reduce(frame.begin(), frame.end());
    });
    EXPECT_THROW(gate.enter([](int&) { throw std::range_error("from the other stack"); }), std::range_error);
    return nullptr;
  };
  pthread_attr_t attributes{};
  pthread_t thread{};
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 64 << 10);
  pthread_attr_setguardsize(&attributes, 8 << 20);
  ASSERT_EQ(pthread_create(&thread, &attributes, work, &gate), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  EXPECT_TRUE(gate.enter([](int sum) { EXPECT_EQ(sum, 1 << 20); }));
}

}  // namespace
}  // namespace dramlens::record
