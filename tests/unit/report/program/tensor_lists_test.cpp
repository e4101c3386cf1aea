// Made-up launches of `left += right` on two lists of tensors, with room for four of each in a launch.
#include "report/program/tensor_lists.h"

#include <gmock/gmock.h>

namespace dramlens::report {
namespace {

using testing::IsEmpty;
using testing::Optional;

constexpr uint32_t room = 4;
constexpr uint32_t right_list = 8 * room;
constexpr Id first_right = 100;

// The tensors' sizes are 1,000 times their numbers.
std::vector<Operand> lists_of(const std::array<Id, room>& tensors) {
  std::vector<Operand> operands;
  for (const Id base : {Id{0}, first_right}) {
    for (const Id tensor : tensors) {
      const auto offset = static_cast<uint32_t>(8 * operands.size());
      operands.push_back({.argument_offset = offset, .extent = 1000.0 * tensor, .allocation = base + tensor});
    }
  }
  return operands;
}

ArgumentTraffic study_of(const std::vector<Operand>& operands) {
  ArgumentTraffic studied;
  for (const Operand& operand : operands) {
    const Moved moved{operand.extent, operand.argument_offset < right_list ? operand.extent : 0};
    studied.by_offset[operand.argument_offset] = {moved, operand.extent};
    studied.read_by_sms += moved.read;
    studied.stored += moved.written;
  }
  return studied;
}

std::map<Id, std::pair<double, double>> by_tensor(const std::vector<ListLaunch>& run) {
  std::map<Id, std::pair<double, double>> touched;
  for (const auto& [launch, operand, bytes] : members_of_lists(run).value_or(std::vector<ListMember>()))
    touched[run[launch].operands[operand].allocation] = {bytes.read, bytes.written};
  return touched;
}

std::map<Id, std::pair<double, double>> each_once(std::initializer_list<Id> tensors) {
  std::map<Id, std::pair<double, double>> touched;
  for (const Id tensor : tensors) {
    const double size = 1000.0 * tensor;
    touched[tensor] = {size, size};
    touched[first_right + tensor] = {size, 0};
  }
  return touched;
}

class TensorLists : public testing::Test {
 protected:
  const ArgumentTraffic studied = study_of(lists_of({40, 1, 2, 3}));
};

TEST_F(TensorLists, EachTensorMovesItsOwnSizeWhereverItStands) {
  EXPECT_EQ(by_tensor({{lists_of({40, 1, 2, 3}), &studied}, {lists_of({4, 30, 5, 6}), &studied}}),
            each_once({1, 2, 3, 4, 5, 6, 30, 40}));
}

TEST_F(TensorLists, ATensorThatSpansTwoLaunchesMovesOnce) {
  EXPECT_EQ(by_tensor({{lists_of({4, 1, 2, 70}), &studied}, {lists_of({70, 5, 6, 7}), &studied}}),
            each_once({1, 2, 4, 5, 6, 7, 70}));
}

TEST_F(TensorLists, PointersLeftFromAnotherCallAreNotMembers) {
  ArgumentTraffic of_two = study_of(lists_of({40, 1, 50, 60}));
  for (const uint32_t unused : {16U, 24U, right_list + 16, right_list + 24}) of_two.by_offset[unused].moved = {};
  of_two.read_by_sms = 2 * 41'000;
  EXPECT_EQ(by_tensor({{lists_of({40, 1, 50, 60}), &of_two}, {lists_of({2, 38, 50, 60}), &of_two}}),
            each_once({1, 2, 38, 40}));
}

TEST_F(TensorLists, NorIsOneIntoTheMiddleOfATensorAmongWholeOnes) {
  std::vector<ListLaunch> run{{lists_of({4, 30, 5, 6}), &studied}, {lists_of({40, 1, 2, 3}), &studied}};
  run[0].operands.push_back({.argument_offset = 2 * right_list, .extent = 20'000, .allocation = 99});
  run[0].operands.back().is_past_start = true;
  EXPECT_EQ(by_tensor(run), each_once({1, 2, 3, 4, 5, 6, 30, 40}));
}

TEST_F(TensorLists, ViewsOfFlatBuffersAreMembers) {
  std::vector<ListLaunch> run{{lists_of({4, 30, 5, 6}), &studied}, {lists_of({40, 1, 2, 3}), &studied}};
  for (ListLaunch& launch : run) {
    for (Operand& operand : launch.operands) operand.is_past_start = operand.argument_offset >= right_list;
  }
  EXPECT_EQ(by_tensor(run), each_once({1, 2, 3, 4, 5, 6, 30, 40}));
}

// Each launch has room for so many bytes of the one pair of tensors.
std::vector<ListLaunch> in_pieces(size_t launches, double bytes, ArgumentTraffic& studied) {
  const std::vector<Operand> pair{{.extent = 90'000, .allocation = 90},
                                  {.argument_offset = right_list, .extent = 90'000, .allocation = first_right + 90}};
  studied = {.by_offset = {{0, {{bytes, bytes}, 90'000}}, {right_list, {{bytes, 0}, 90'000}}},
             .read_by_sms = 2 * bytes,
             .stored = bytes};
  return {launches, {pair, &studied}};
}

TEST_F(TensorLists, LaunchesThatShareTheWorkOnALargeTensorAreOneCall) {
  ArgumentTraffic of_a_third;
  EXPECT_EQ(by_tensor(in_pieces(3, 30'000, of_a_third)), each_once({90}));
}

TEST_F(TensorLists, AFewLookupsInOneTableAreNot) {
  ArgumentTraffic of_a_lookup;
  EXPECT_FALSE(members_of_lists(in_pieces(3, 3000, of_a_lookup)));
}

TEST_F(TensorLists, LaunchesThatTheirStudyFitsAreLeftToIt) {
  const std::vector<ListLaunch> run{{lists_of({40, 1, 2, 3}), &studied}, {lists_of({41, 4, 5, 6}), &studied}};
  EXPECT_FALSE(members_of_lists(run));
}

TEST_F(TensorLists, NothingIsPlacedIfTheSizesAreNotWhatWasRead) {
  const std::vector<ListLaunch> run{{lists_of({4, 90, 80, 70}), &studied}};
  EXPECT_THAT(members_of_lists(run), Optional(IsEmpty()));
}

}  // namespace
}  // namespace dramlens::report
