// The calls that capture, instantiate, change and launch graphs.
#include <fmt/format.h>

#include <cstring>

#include "collectors/hooks/submission.h"

namespace dramlens::collectors {
namespace {

class GraphSubmission final : public Submission {
 public:
  explicit GraphSubmission(CUgraphExec handle) : m_handle(handle) { kind = WorkKind::graph; }

  void identify(inject::Session& session) override {
    const DeclaredBytes declared = take_declared_bytes();
    const auto found = session.graphs.find(m_handle);
    m_graph = found != session.graphs.end() ? &found->second : nullptr;
    m_times = &session.times;
    if (session.settings.kernel_name && (m_graph == nullptr || !m_graph->has_kernel_that_passes_filter())) return;
    if (!is_in_scope(session) || !session.selection.take_launch()) return;

    record::ShapeKey key = m_graph != nullptr ? m_graph->key(session.program.memory)
                                              : record::ShapeKey{0, reinterpret_cast<uint64_t>(m_handle), 0};
    key.code = record::Hash().add(key.code).add(context->device.id).value;
    const record::ShapeIds ids = session.shapes.find(key, [&] {
      // Graphs that differ only in their arguments share a name.
      const uint64_t family_hash = record::Hash().add(key.code).add(key.geometry).value;
      const size_t number =
          session.graph_numbers.try_emplace(family_hash, session.graph_numbers.size() + 1).first->second;
      return Shape{.device = context->device.id,
                   .kind = kind,
                   .name = fmt::format("graph {}", number),
                   .call_site = record::describe_call_site(record::CallStack::here()),
                   .expected_read = declared.read,
                   .expected_write = declared.written};
    });
    shape = ids.shape;
    family = ids.family;
    can_be_studied = true;
  }

  // Nodes are counted by their activity records, unless there will be none.
  void count_parts(inject::Session& session) override {
    if (session.is_timing() || m_graph == nullptr) return;
    for (const record::KernelNode& node : m_graph->kernel_nodes()) {
      session.recorder.count_launch(session.times.node_shape(context->device.id, shape, node), nvtx);
    }
  }

  record::ReplayPlan plan_replay() override {
    if (m_graph == nullptr) return {.obstacle = "the graph's nodes could not be inspected"};
    return m_graph->plan_replay(*context, *m_times, shape);
  }

 private:
  CUgraphExec m_handle;
  Graph* m_graph = nullptr;
  record::LaunchTimes* m_times = nullptr;
};

void begin_capture(const Call& call) {
  const auto gate = call.enter_gate();
  if (call.is_entry()) {
    // Nothing can be done until the capture ends, so leave nothing waiting.
    call.session.settle();
    for (const auto& [handle, context] : call.session.contexts)
      context->direct([](record::LaunchScheduler& scheduler) { scheduler.poll(); });
    ++call.session.program.captures;
  } else if (!call.has_succeeded()) {
    --call.session.program.captures;
  }
}

// A call that fails may or may not have ended the capture.
void end_capture(const Call& call, const cuStreamEndCapture_params& p) {
  const auto gate = call.enter_gate();
  const bool is_captured = is_capturing(call.session, call.resolve(p.hStream));
  if (call.is_entry()) *call.data.correlationData = is_captured ? 1 : 0;
  if (!call.is_entry() && *call.data.correlationData != 0 && !is_captured) --call.session.program.captures;
}

constexpr auto instantiate = [](const Call& call, const auto& p) {
  if (!call.has_succeeded()) return;
  const auto gate = call.enter_gate();
  call.session.graphs.erase(*p.phGraphExec);
  try {
    if (const auto context = call.session.context(call.data.context)) {
      call.session.graphs.try_emplace(*p.phGraphExec, p.hGraph, *context);
    }
  } catch (const Problem&) {  // NOLINT(bugprone-empty-catch): an unknown graph is measured whole, and says so.
  }
};

// `change` takes the Graph, the call's parameters and the Context.
template <class Change>
auto on_graph_change(Change change) {
  return [change](const Call& call, const auto& p) {
    if (!call.has_succeeded()) return;
    const auto gate = call.enter_gate();
    const auto found = call.session.graphs.find(p.hGraphExec);
    if (found == call.session.graphs.end()) return;
    try {
      if (const auto context = call.session.context(call.data.context)) return change(found->second, p, *context);
    } catch (const Problem&) {  // NOLINT(bugprone-empty-catch): as above.
    }
    call.session.graphs.erase(found);
  };
}

// Each version of these parameters begins with the one before.
template <class Version>
CUDA_KERNEL_NODE_PARAMS kernel_parameters(const Version& given) {
  CUDA_KERNEL_NODE_PARAMS parameters{};
  std::memcpy(&parameters, &given, std::min(sizeof(given), sizeof(parameters)));
  return parameters;
}

void set_any_node(Graph& graph, const cuGraphExecNodeSetParams_params& p, Context& context) {
  const CUgraphNodeParams& node = *p.nodeParams;
  const CUDA_MEMSET_NODE_PARAMS_v2& set = node.memset;
  if (node.type == CU_GRAPH_NODE_TYPE_KERNEL) graph.set_kernel(p.hNode, kernel_parameters(node.kernel), context);
  if (node.type == CU_GRAPH_NODE_TYPE_MEMCPY) graph.set_copy(p.hNode, node.memcpy.copyParams);
  if (node.type == CU_GRAPH_NODE_TYPE_GRAPH) graph.set_child(p.hNode, node.graph.graph, context);
  if (node.type == CU_GRAPH_NODE_TYPE_MEMSET) {
    graph.set_memset(p.hNode, {set.dst, set.pitch, set.value, set.elementSize, set.width, set.height});
  }
}

void add_change_hooks(HookTable& table) {
  const auto update =
      on_graph_change([](Graph& graph, const auto& p, Context& context) { graph.update(p.hGraph, context); });
  const auto set_kernel = on_graph_change([](Graph& graph, const auto& p, Context& context) {
    graph.set_kernel(p.hNode, kernel_parameters(*p.nodeParams), context);
  });
  const auto set_copy =
      on_graph_change([](Graph& graph, const auto& p, Context&) { graph.set_copy(p.hNode, *p.copyParams); });
  const auto set_memset =
      on_graph_change([](Graph& graph, const auto& p, Context&) { graph.set_memset(p.hNode, *p.memsetParams); });
  const auto set_child = on_graph_change(
      [](Graph& graph, const auto& p, Context& context) { graph.set_child(p.hNode, p.childGraph, context); });
  const auto enable =
      on_graph_change([](Graph& graph, const auto& p, Context&) { graph.set_enabled(p.hNode, p.isEnabled != 0); });
  DRAMLENS_HOOK(table, cuGraphExecUpdate, update);
  DRAMLENS_HOOK(table, cuGraphExecUpdate_v2, update);
  DRAMLENS_HOOK(table, cuGraphExecKernelNodeSetParams, set_kernel);
  DRAMLENS_HOOK(table, cuGraphExecKernelNodeSetParams_v2, set_kernel);
  DRAMLENS_HOOK(table, cuGraphExecMemcpyNodeSetParams, set_copy);
  DRAMLENS_HOOK(table, cuGraphExecMemsetNodeSetParams, set_memset);
  DRAMLENS_HOOK(table, cuGraphExecChildGraphNodeSetParams, set_child);
  DRAMLENS_HOOK(table, cuGraphNodeSetEnabled, enable);
  DRAMLENS_HOOK(table, cuGraphExecNodeSetParams, on_graph_change(set_any_node));
}

}  // namespace

void add_graph_hooks(HookTable& table) {
  for (const char* name : {"cuStreamBeginCapture", "cuStreamBeginCapture_v2", "cuStreamBeginCaptureToGraph"}) {
    table.add(name, begin_capture);
  }
  DRAMLENS_HOOK(table, cuStreamEndCapture, end_capture);
  DRAMLENS_HOOK(table, cuGraphInstantiate, instantiate);
  DRAMLENS_HOOK(table, cuGraphInstantiate_v2, instantiate);
  DRAMLENS_HOOK(table, cuGraphInstantiateWithFlags, instantiate);
  DRAMLENS_HOOK(table, cuGraphInstantiateWithParams, instantiate);
  add_change_hooks(table);
  DRAMLENS_HOOK(table, cuGraphExecDestroy, [](const Call& call, const auto& p) {
    if (!call.is_entry()) return;
    const auto gate = call.enter_gate();
    call.session.graphs.erase(p.hGraphExec);
  });
  DRAMLENS_HOOK(table, cuGraphLaunch, [](const Call& call, const auto& p) {
    submit(call, p.hStream, [&] { return std::make_unique<GraphSubmission>(p.hGraph); });
  });
}

}  // namespace dramlens::collectors
