#include "report/short_names.h"

#include <gmock/gmock.h>

#include <set>

#include "tests/unit/report/render/synthetic_report.h"

namespace dramlens::report {
namespace {

using testing::ElementsAre;

std::string elementwise(const std::string& operation, const std::string& type) {
  const std::string functor = "at::native::(anonymous namespace)::" + operation +
                              "(at::TensorIteratorBase&)::{lambda()#1}::operator()() const::{lambda(" + type + ")#1}";
  return "void at::native::vectorized_elementwise_kernel<4, " + functor + ", std::array<char*, 2ul> >(int, " + functor +
         ")";
}

TEST(ShortNames, DropReturnTypeScopesAndParameters) {
  EXPECT_THAT(
      shorten_names({"vec_add(float const*, int)", "void ns::tile<32, ns::Half<true> >(float*)", "triton_poi_0"}),
      ElementsAre("vec_add", "tile<32, Half<true>>", "triton_poi_0"));
}

TEST(ShortNames, KeepTheOperationOfAFrameworkKernel) {
  EXPECT_THAT(shorten_names({elementwise("relu_cuda", "float"), elementwise("sqrt_cuda", "float")}),
              ElementsAre("vectorized_elementwise_kernel<relu_cuda, float>",
                          "vectorized_elementwise_kernel<sqrt_cuda, float>"));
}

TEST(ShortNames, AddWhatTellsTwoNamesApart) {
  EXPECT_THAT(
      shorten_names({elementwise("add", "int"), elementwise("add", "long"), "f(float*)", "f(double*)", "f(float*)"}),
      ElementsAre("vectorized_elementwise_kernel<add> [int]", "vectorized_elementwise_kernel<add> [long]", "f [float]",
                  "f [double]", "f [float]"));
}

TEST(ShortNames, DifferEvenWhenOnlyPunctuationDoes) {
  const std::vector<std::string> names = shorten_names({"f(int*)", "f(int**)", "f(int&)", "f", "", "<<<)", "f<(int)"});
  EXPECT_EQ(std::set(names.begin(), names.end()).size(), names.size());
}

TEST(EntryLabels, ShowTheLaunchShapeOnlyWhereNeeded) {
  std::vector<KernelReport> kernels{synthetic::kernel("a()", 1, 1), synthetic::kernel("a()", 1, 1),
                                    synthetic::kernel("b()", 1, 1)};
  kernels[1].grid = {8, 4, 1};
  kernels[2].variant = "1 of 2";
  EXPECT_THAT(entry_labels(kernels), ElementsAre("a 64x256", "a (8,4)x256", "b (1 of 2)"));
}

}  // namespace
}  // namespace dramlens::report
