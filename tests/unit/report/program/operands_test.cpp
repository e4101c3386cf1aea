// Made-up studies, for traffic that the fake GPU does not have.
#include <gtest/gtest.h>

#include "report/program/operand_shares.h"
#include "report/program/places.h"

namespace dramlens::report {
namespace {

constexpr double l2_size = 50;

std::vector<Moved> shares_of(const std::vector<Operand>& operands, const std::optional<ArgumentTraffic>& studied,
                             double read, double cold_read = 0) {
  return share_among(operands, WorkKind::kernel, studied, {read, cold_read}, l2_size).shares;
}

TEST(Operands, WhatTmaMovesGoesByTheirSizes) {
  const auto shares =
      shares_of({{0, 100}, {8, 300}, {16, 200, true}},
                ArgumentTraffic{.cold_read = 600, .read_by_sms = 600, .stored = 200, .uses_tma = true}, 600);
  EXPECT_EQ(std::tuple(shares[0].read, shares[1].read, shares[2].read), std::tuple(0.25, 0.75, 0));
  EXPECT_EQ(shares[2].written, 1);
}

TEST(Operands, APointerThatComesTwiceCountsOnce) {
  const auto shares = shares_of({{0, 100}, {8, 300}, {16, 300, false, 0, true}}, std::nullopt, 400);
  EXPECT_EQ(std::tuple(shares[0].read, shares[1].read, shares[2].read), std::tuple(0.25, 0.75, 0));
}

TEST(Operands, ReadsThatTheirSizesDoNotExplainAreNotPlaced) {
  const auto shares = shares_of({{0, 1000}, {8, 1000}}, std::nullopt, 300);
  EXPECT_EQ(shares[0].both() + shares[1].both(), 0);
}

TEST(Operands, AGatherReadsItsTable) {
  const auto shares = shares_of({{0, 100'000}, {8, 1}, {16, 300, true}}, std::nullopt, 300);
  EXPECT_NEAR(shares[0].read, 1, 0.01);
}

TEST(Operands, AColdReadAloneFindsTheWeightBesideAnInputInL2) {
  const auto shares = shares_of({{0, 4, false, 900}, {8, 32, false, 1}, {16, 32, true}}, std::nullopt, 4, 36 + 5000);
  EXPECT_EQ(std::tuple(shares[0].read, shares[1].read), std::tuple(1, 0));
}

TEST(Operands, TheCodeThatALaunchReadsIsNoInputs) {
  constexpr double code = 43'000;
  const auto shares =
      shares_of({{0, 4000}, {8, 32'000}, {16, 32'000, true}}, std::nullopt, 36'000 + code, 36'000 + code);
  EXPECT_NEAR(shares[0].read * (36'000 + code), 4000, 1);
}

TEST(Operands, WhatL2SavedComesOffTheOneThatWasJustUsed) {
  const ArgumentTraffic studied{.by_offset = {{0, {{40}}}, {8, {{200}}}}, .cold_read = 240, .read_by_sms = 240};
  const auto shares = shares_of({{0, 40, false, 1}, {8, 200, false, 500}}, studied, 200);
  EXPECT_EQ(std::tuple(shares[0].read, shares[1].read), std::tuple(0, 1));
}

TEST(Operands, ASecondInputIsFoundThoughTheStudyHadOneTensorTwice) {
  const ArgumentTraffic studied{
      .by_offset = {{0, {{100}}}, {16, {{0, 100}}}}, .cold_read = 100, .read_by_sms = 100, .stored = 100};
  const auto shares = shares_of({{0, 100}, {8, 100}, {16, 100}}, studied, 200);
  EXPECT_EQ(std::tuple(shares[0].read, shares[1].read, shares[2].read), std::tuple(0.5, 0.5, 0));
}

TEST(Operands, InputsOfTwoWidthsMayChangePlaces) {
  const ArgumentTraffic studied{
      .by_offset = {{0, {{100}, 100}}, {8, {{300}, 300}}}, .cold_read = 400, .read_by_sms = 400};
  const auto swapped = shares_of({{0, 300}, {8, 100}}, studied, 400);
  EXPECT_EQ(std::tuple(swapped[0].read, swapped[1].read), std::tuple(0.75, 0.25));
  const auto of_a_slice = shares_of({{0, 700}, {8, 300}}, studied, 400);
  EXPECT_EQ(std::tuple(of_a_slice[0].read, of_a_slice[1].read), std::tuple(0.25, 0.75));
}

TEST(CompiledKernels, NameTheirOperators) {
  EXPECT_EQ(compiled_operator("triton_poi_fused_add_gelu_12", ""), "fused add_gelu");
  EXPECT_EQ(compiled_operator("triton_poi_fused_3", ""), "");
  EXPECT_EQ(compiled_operator("loop_add_fusion", "TSL@Thunk:#name=jit(f)/add,hlo_op=loop_add_fusion.2#"),
            "xla::loop_add_fusion.2");
}

}  // namespace
}  // namespace dramlens::report
