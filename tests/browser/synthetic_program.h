// A made-up training run with lines, modules and tensors. None of this came from a GPU.
#pragma once

#include <fmt/format.h>

#include "report/program/views.h"
#include "tests/unit/report/render/synthetic_report.h"

namespace dramlens::report::synthetic {

// Ten steps. In each, every layer moves these MB, and 5 MB more of the run belong to no launch.
//
//   where                      read                 written
//   attn, forward              weight 2, hidden 1   hidden 1
//   attn, backward             weight 4, hidden 2   gradient 2
//   mlp, forward               hidden 4             hidden 4
//   mlp, backward              hidden 8             8, of no tensor
//   the optimizer              gradient 2           weight 2
class TrainingRun {
 public:
  TrainingRun(size_t layers, size_t shapes, const std::string& odd_text = "") {
    for (size_t i = 0; i < shapes; ++i) {
      m_kernels.push_back(kernel(fmt::format("void model::work<{}>(float*)", i), mb, mb, i == 0 ? mb : 0));
      KernelReport& added = m_kernels.back();
      added.launches = added.total_ns = 0;
      added.total_read = added.total_write = known(0, Basis::derived);
    }
    for (size_t i = 0; i < layers; ++i) add_layer(fmt::format("h.{}", i) + odd_text);
    m_program.sources["/src/model.py"] = {{11, "    def forward(self, x):"},
                                          {12, "        x = x + self.attn(x)" + odd_text},
                                          {13, "        return x + self.mlp(x)"}};
  }

  Report finish() {
    Report run = report(m_kernels);
    *run.total_read.value += 5 * mb;
    m_steps.count = steps;
    m_steps.found_by = "optimizer";
    m_steps.gpu_ns = known(static_cast<double>(m_program.sites.size()) * launch_ns);
    m_steps.wall_ns = known(2 * static_cast<double>(m_program.sites.size()) * launch_ns);
    m_program.steps = m_steps;
    const uint32_t hidden = add_views(m_program, run).at(2).value();
    m_program.has_dataflow = true;
    m_program.opportunities = {{.id = "fuse",
                                .text = "Two kernels hand on " + m_program.tensors[hidden].name + ".",
                                .next_step = "Fuse them.",
                                .lines = {"model.py:12", "model.py:13"},
                                .modules = {"h.*.mlp"},
                                .entries = {0, 2},
                                .tensors = {hidden},
                                .step_bytes = 5 * mb,
                                .launches = {0, 2},
                                .edges = {{std::nullopt, 0, std::nullopt, 3 * mb},
                                          {0, std::nullopt, hidden, mb, true},
                                          {0, 1, hidden, 4 * mb, true},
                                          {1, std::nullopt, hidden, 4 * mb}}}};
    run.program = std::make_shared<ProgramReport>(std::move(m_program));
    return run;
  }

 private:
  static constexpr double mb = 1e6;
  static constexpr int steps = 10;
  static constexpr int launch_ns = 10'000;
  using Uses = std::map<std::optional<uint32_t>, Moved>;  // MB by tensor

  uint32_t frame(const Frame& wanted) {
    const auto [found, is_new] = m_frames.try_emplace(wanted, m_program.frames.size());
    if (is_new) m_program.frames.push_back(wanted);
    return found->second;
  }

  uint32_t tensor(const std::string& name, const char* role, double megabytes) {
    m_program.tensors.push_back({{}, name, role, static_cast<uint64_t>(megabytes * mb)});
    return m_program.tensors.size() - 1;
  }

  Place inside(const std::string& layer, const char* part, int line, const char* operation, Phase phase) {
    Place place{.function = frame({ScopeView::function, "Block.forward", "/src/model.py", line}),
                .module = frame({ScopeView::module, layer + "." + part}),
                .operation = frame({ScopeView::operation, operation}),
                .phase = phase};
    place.frames = {frame({ScopeView::function, "step", "/src/train.py", 20}),
                    frame({ScopeView::module, "Model"}),
                    frame({ScopeView::module, layer}),
                    *place.function,
                    *place.module,
                    *place.operation};
    return place;
  }

  void add_site(const Place& place, const Uses& uses) {
    const size_t entry = m_program.sites.size() % m_kernels.size();
    Site site{{.launches = steps, .total_ns = int64_t{steps} * launch_ns, .entries = {entry}}};
    site.place = m_program.places.size();
    for (const auto& [index, megabytes] : uses) {
      const Moved bytes{steps * mb * megabytes.read, steps * mb * megabytes.written};
      site.bytes += bytes;
      if (index) site.tensors[*index] = bytes;
    }
    KernelReport& launched = m_kernels[entry];
    launched.launches += site.launches;
    launched.total_ns += site.total_ns;
    *launched.total_read.value += site.bytes.read;
    *launched.total_write.value += site.bytes.written;
    m_steps.site_launches[m_program.sites.size()] = 1;
    m_program.places.push_back(place);
    m_program.sites.push_back(site);
  }

  void add_layer(const std::string& layer) {
    const uint32_t weight = tensor(layer + ".attn.weight", "parameter", 2);
    const uint32_t gradient = tensor(layer + ".attn.weight.grad", "gradient", 2);
    const uint32_t hidden = tensor("aten::linear in " + layer + ".attn at model.py:12", "activation", 1);
    add_site(inside(layer, "attn", 12, "aten::linear", Phase::forward), {{weight, {2, 0}}, {hidden, {1, 1}}});
    add_site(inside(layer, "attn", 12, "aten::linear", Phase::backward),
             {{weight, {4, 0}}, {hidden, {2, 0}}, {gradient, {0, 2}}});
    add_site(inside(layer, "mlp", 13, "aten::gelu", Phase::forward), {{hidden, {4, 4}}});
    add_site(inside(layer, "mlp", 13, "aten::gelu", Phase::backward), {{hidden, {8, 0}}, {std::nullopt, {0, 8}}});
    const uint32_t update = frame({ScopeView::function, "step", "/src/train.py", 21});
    add_site({.frames = {update}, .function = update, .phase = Phase::optimizer},
             {{gradient, {2, 0}}, {weight, {0, 2}}});
  }

  std::vector<KernelReport> m_kernels;
  ProgramReport m_program;
  Steps m_steps;
  std::map<Frame, uint32_t> m_frames;
};

}  // namespace dramlens::report::synthetic
