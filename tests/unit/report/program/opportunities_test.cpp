// Made-up steps, in the forms that real programs have. Sizes are in MB, and all traffic reaches DRAM.
#include "report/opportunities/opportunities.h"

#include <gmock/gmock.h>

#include "report/opportunities/rules.h"

namespace dramlens::report {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

constexpr double megabyte = 1e6;

class MadeUpStep : public testing::Test {
 protected:
  // A small one is a scalar.
  Id tensor(double megabytes) {
    m_sizes.push_back(megabytes * megabyte);
    return m_sizes.size();
  }

  FlowLaunch& launch(const std::string& kernel, const std::vector<Id>& reads, const std::vector<Id>& writes,
                     Phase phase = Phase::none) {
    FlowLaunch& made = m_launches.emplace_back(FlowLaunch{.site = m_launches.size(),
                                                          .is_known = true,
                                                          .kernel = kernel,
                                                          .is_bound_by_dram = true,
                                                          .is_backward = phase == Phase::backward,
                                                          .is_in_optimizer = phase == Phase::optimizer});
    const auto use_of = [&](Id id) -> Use& {
      const auto found = std::ranges::find(made.uses, id, &Use::allocation);
      return found != made.uses.end() ? *found : made.uses.emplace_back(Use{.allocation = id, .size = m_sizes[id - 1]});
    };
    for (const Id id : reads) use_of(id).touched.read = use_of(id).requested = m_sizes[id - 1];
    for (const Id id : writes) use_of(id).touched.written = m_sizes[id - 1];
    for (Use& use : made.uses) use.dram = use.touched;
    made.dram = made.touched();
    made.nanoseconds = made.dram.both() / 1000;
    program.places.push_back({.phase = phase});
    Site& site = program.sites.emplace_back();
    site.entries = {0};
    site.place = program.places.size() - 1;
    return made;
  }

  void copy_to_host(Id scalar) { launch("", {scalar}, {}).kind = WorkKind::copy_to_host; }

  // Each one's id and megabytes.
  std::vector<std::pair<std::string, long>> savings() {
    std::vector<FlowLaunch> twice = m_launches;
    twice.insert(twice.end(), m_launches.begin(), m_launches.end());
    Report report;
    report.kernels.push_back({.name = "made_up"});
    found = opportunities_in(join_uses(twice, m_launches.size()), program, report);
    std::vector<std::pair<std::string, long>> all;
    all.reserve(found.size());
    for (const Opportunity& each : found) all.emplace_back(each.id, std::lround(each.step_bytes / megabyte));
    return all;
  }

  ProgramReport program{.steps = Steps()};
  std::vector<Opportunity> found;

 private:
  std::vector<double> m_sizes;
  std::vector<FlowLaunch> m_launches;
};

TEST_F(MadeUpStep, CompiledKernelsAreNotToldToCompile) {
  const Id input = tensor(100), temporary = tensor(100), output = tensor(100);
  launch("triton_poi_fused_add_0", {input}, {temporary});
  launch("triton_poi_fused_mul_1", {temporary}, {output});
  launch("triton_poi_fused_copy_2", {output, input}, {input});
  ASSERT_EQ(savings().at(0).first, "fuse");
  EXPECT_TRUE(found[0].next_step.starts_with("`torch.compile` left these apart"));
}

TEST_F(MadeUpStep, OneLayerAmongOtherModulesKeepsItsNumber) {
  const auto launch_in = [this](const char* module, Id read, Id written) {
    launch("elementwise", {read}, {written});
    program.places.back().module = program.frames.size();
    program.frames.push_back({ScopeView::module, module});
  };
  const Id input = tensor(100), temporary = tensor(100);
  launch_in("h.3.norm", input, temporary);
  launch_in("h.3.relu", temporary, input);
  ASSERT_EQ(savings().at(0).first, "fuse");
  EXPECT_THAT(found[0].text, HasSubstr("h.3.norm:"));
  program.frames.back().name = "h.4.norm";
  savings();
  EXPECT_THAT(found[0].text, HasSubstr("h.*.norm:"));
}

TEST_F(MadeUpStep, OneChangeOfLayoutServesTheConvolutionsOfAllLines) {
  for (const int line : {10, 20}) {
    const Id input = tensor(100), transposed = tensor(100);
    launch("nchwToNhwcKernel", {input}, {transposed});
    program.places.back().function = program.frames.size();
    program.frames.push_back({ScopeView::function, "forward", "model.py", line});
    launch("convolution", {transposed}, {input}).is_matrix_work = true;
  }
  EXPECT_THAT(savings(), ElementsAre(Pair("copy", 400)));
  EXPECT_THAT(found.at(0).lines, ElementsAre("model.py:10", "model.py:20"));
}

TEST_F(MadeUpStep, ASolverFusesUpToEachSumThatItWaitsFor) {
  const Id matrix = tensor(672), x = tensor(64), r = tensor(64), p = tensor(64), product = tensor(64),
           sum = tensor(8e-6);
  launch("spmv", {matrix, p}, {product}).uses[1].requested *= 3;
  launch("dot", {p, product, sum}, {sum});
  copy_to_host(sum);
  launch("axpy", {p, x}, {x});
  launch("axpy", {product, r}, {r});
  launch("dot", {r, sum}, {sum});
  copy_to_host(sum);
  launch("xpay", {r, p}, {p});
  // The first sum shares both its inputs with the product, the second one input, and the updates of x and p share p.
  long saved = 0;
  for (const auto& [id, megabytes] : savings()) saved += id == "fuse" ? megabytes : 1000;
  EXPECT_EQ(saved, 4 * 64);
}

TEST_F(MadeUpStep, ASumThatReachesTheHostThroughAWorkspaceEndsItsChain) {
  const Id x = tensor(64), y = tensor(64), workspace = tensor(0.128);
  FlowLaunch& dot = launch("dot", {x, y}, {workspace});
  dot.uses[2].touched.written = dot.uses[2].dram.written = 12'000;
  copy_to_host(workspace);
  launch("axpy", {x, y}, {y});
  EXPECT_THAT(savings(), IsEmpty());
}

TEST_F(MadeUpStep, ZerosThatAtomicsMayAddToAreNotUnread) {
  const Id matrix = tensor(600), y = tensor(64);
  launch("fill", {}, {y}).is_matrix_work = true;
  launch("spmv", {matrix}, {y}).may_add_to_anything = true;
  EXPECT_THAT(savings(), IsEmpty());
}

TEST_F(MadeUpStep, TheHalvesOfATensorAreNotTheSameBytes) {
  const Id in = tensor(100);
  for (const double position : {0.0, 50 * megabyte, 50 * megabyte}) {
    Use& half = launch("scale", {in}, {tensor(50)}).uses[0];
    half.position = position;
    half.touched.read = half.dram.read = half.requested = 50 * megabyte;
  }
  EXPECT_THAT(savings(), ElementsAre(Pair("fuse", 50)));
}

TEST_F(MadeUpStep, ALoopThatReadsItsInputFromDramOnceSavesNothing) {
  const Id in = tensor(16);
  for (int i = 0; i < 4; ++i) {
    FlowLaunch& sum = launch("sum_rows", {in}, {tensor(0.016)});
    sum.site = 0;
    sum.uses[0].dram.read = sum.dram.read = 4 * megabyte;
  }
  EXPECT_THAT(savings(), IsEmpty());
}

TEST_F(MadeUpStep, ABackwardChainWorksOutAgainWhatItsForwardChainKept) {
  const Id in = tensor(10), x = tensor(100), cube = tensor(100), inner = tensor(100), y = tensor(100);
  const Id dy = tensor(100), d_inner = tensor(100), dx = tensor(100), out = tensor(10);
  launch("gemm", {in}, {x}).is_matrix_work = true;
  launch("pow", {x}, {cube}, Phase::forward);
  launch("tanh", {cube}, {inner}, Phase::forward);
  launch("mul", {x, inner}, {y}, Phase::forward);
  launch("gemm", {y}, {dy}).is_matrix_work = true;
  launch("tanh_backward", {dy, inner}, {d_inner}, Phase::backward);
  launch("pow_backward", {d_inner, cube}, {dx}, Phase::backward);
  launch("gemm", {dx}, {out}).is_matrix_work = true;
  // They move 700 and 600. Fused, x to y is 200, and x and dy to dx is 300.
  EXPECT_THAT(savings(), ElementsAre(Pair("fuse", 800)));
  EXPECT_THAT(found[0].text, HasSubstr("3 kernels and their backward pass hand 3 temporaries"));
  EXPECT_NEAR(found[0].step_ns.value_or(0), 800'000, 1);
}

TEST_F(MadeUpStep, AForwardKernelIsNotFusedWithItsBackwardKernel) {
  const Id x = tensor(100), y = tensor(100), dy = tensor(100), dx = tensor(100);
  launch("gelu", {x}, {y}, Phase::forward);
  launch("gelu_backward", {x, dy}, {dx}, Phase::backward);
  EXPECT_THAT(savings(), IsEmpty());
}

TEST_F(MadeUpStep, AnOptimizersCallsAreOneChainHoweverFarApart) {
  const Id weights = tensor(100), gradients = tensor(100), momenta = tensor(100), counter = tensor(4e-6);
  launch("scale_backward", {weights}, {gradients}, Phase::backward);
  launch("lerp", {momenta, gradients}, {momenta}, Phase::optimizer).has_lists = true;
  for (int i = 0; i < 100; ++i) copy_to_host(counter);
  launch("add", {weights, momenta}, {weights}, Phase::optimizer).has_lists = true;
  // The momenta are not read again. The gradients still come from the backward pass through DRAM.
  EXPECT_THAT(savings(), ElementsAre(Pair("fuse", 100)));
  EXPECT_THAT(found.at(0).next_step, HasSubstr("fused=True"));
}

TEST_F(MadeUpStep, ClippingIsNoChain) {
  const Id gradients = tensor(100), norms = tensor(1e-3);
  launch("norm", {gradients}, {norms}).has_lists = true;
  launch("mul", {gradients}, {gradients}).has_lists = true;
  EXPECT_THAT(savings(), IsEmpty());
}

TEST_F(MadeUpStep, TheChainsOfOneFunctionAreOneChange) {
  const Id a = tensor(100), b = tensor(100), c = tensor(50), d = tensor(50), e = tensor(100), f = tensor(50);
  int line = 10;
  for (const auto& [in, out] : {std::pair(a, b), {c, d}, {a, e}, {c, f}}) {
    launch("scale", {in}, {out});
    program.places.back().function = program.frames.size();
    program.frames.push_back({ScopeView::function, "main", "solver.cu", line++});
  }
  EXPECT_THAT(savings(), ElementsAre(Pair("fuse", 150)));
  EXPECT_THAT(found[0].next_step, HasSubstr("lines 10 + 12; 11 + 13."));
}

TEST_F(MadeUpStep, ACopyThatGoesSavesAllItsTimeHoweverSlowItIs) {
  const Id a = tensor(100), b = tensor(100), out = tensor(1);
  FlowLaunch& copy = launch("direct_copy_kernel", {a}, {b});
  copy.is_bound_by_dram = false;
  copy.nanoseconds = 5e6;
  launch("gemm", {b}, {out}).is_matrix_work = true;
  EXPECT_THAT(savings(), ElementsAre(Pair("copy", 200)));
  EXPECT_NEAR(found[0].step_ns.value_or(0), 5e6, 1);
}

TEST_F(MadeUpStep, RepeatedKeysAreACopyAndItsExtraReads) {
  const Id keys = tensor(128), repeated = tensor(512), out = tensor(1);
  launch("direct_copy_kernel", {keys}, {repeated}).operation = "aten::repeat_interleave";
  launch("flash_fwd", {repeated}, {out}).is_matrix_work = true;
  EXPECT_THAT(savings(), ElementsAre(Pair("copy", 128 + 512 + 384)));
  EXPECT_THAT(found[0].next_step, HasSubstr("enable_gqa"));
}

TEST_F(MadeUpStep, AnUpcastThatCouldAlsoBeFusedIsPromisedOnce) {
  const Id logits = tensor(512), wide = tensor(1024), softmax = tensor(1024);
  launch("direct_copy_kernel", {logits}, {wide});
  launch("log_softmax", {wide}, {softmax});
  EXPECT_THAT(savings(), ElementsAre(Pair("upcast", 512 + 1024 + 512 + 512)));
}

TEST_F(MadeUpStep, AStencilCannotFollowItsInputInOneKernel) {
  const Id a = tensor(100), b = tensor(100);
  launch("scale", {a}, {b});
  launch("stencil", {b}, {a}).loaded = 5 * 100 * megabyte;
  EXPECT_THAT(savings(), IsEmpty());
}

TEST_F(MadeUpStep, AChainEndsWhereSomethingElseChangesItsInput) {
  const Id a = tensor(100), b = tensor(100), c = tensor(100);
  launch("scale", {a}, {b});
  launch("gemm", {c}, {a}).is_matrix_work = true;
  launch("scale", {b}, {c});
  EXPECT_THAT(savings(), IsEmpty());
}

TEST_F(MadeUpStep, MatrixProductsAndAPlainStreamHaveNone) {
  const Id a = tensor(100), b = tensor(100), c = tensor(100), d = tensor(100), e = tensor(100);
  launch("gemm", {a}, {b}).is_matrix_work = true;
  launch("attention", {b}, {c}).is_matrix_work = true;
  launch("scale", {d}, {e});
  EXPECT_THAT(savings(), IsEmpty());
}

TEST_F(MadeUpStep, WhatAnUnseenPointerMayReadIsNotUnread) {
  const Id a = tensor(100), table = tensor(1e-3), b = tensor(100);
  launch("fill", {}, {a});
  launch("through_pointers", {table}, {b}).may_read_anything = true;
  launch("gemm", {b}, {a}).is_matrix_work = true;
  EXPECT_THAT(savings(), IsEmpty());
}

TEST_F(MadeUpStep, NoTimeIsPromisedWhileTheGpuWaitsForTheHost) {
  const Id a = tensor(100), b = tensor(100), c = tensor(100);
  launch("scale", {a}, {b});
  launch("scale", {b}, {c});
  program.steps = Steps{.gpu_ns = {5e6}, .wall_ns = {71e6}};
  EXPECT_THAT(savings(), ElementsAre(Pair("fuse", 200)));
  EXPECT_FALSE(found[0].step_ns);
}

}  // namespace
}  // namespace dramlens::report
