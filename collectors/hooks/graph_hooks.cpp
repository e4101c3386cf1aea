// The calls that capture, instantiate, change and launch graphs.
#include <fmt/format.h>

#include <cstring>

#include "collectors/hooks/submission.h"

namespace dramlens::collectors {
namespace {

class GraphSubmission final : public Submission {
 public:
  explicit GraphSubmission(CUgraphExec handle) : m_handle(handle) { kind = WorkKind::graph; }

  void identify(Program& program) override {
    const record::DeclaredBytes declared = record::take_declared_bytes();
    const auto found = program.graphs.find(m_handle);
    m_graph = found != program.graphs.end() ? &found->second : nullptr;
    m_times = &program.store.times;
    note_reach(program);
    if (program.settings.kernel_name && (m_graph == nullptr || !m_graph->has_kernel_that_passes_filter())) return;
    if (!is_in_scope(program) || !program.selection.take_launch()) return;

    record::ShapeKey key = m_graph != nullptr ? m_graph->key(program.state.memory)
                                              : record::ShapeKey{0, reinterpret_cast<uint64_t>(m_handle), 0};
    key.code = record::Hash().add(key.code).add(context->device.id).value;
    take_shape(program, key, [&] {
      // Graphs that differ only in their arguments share a name.
      const uint64_t family_hash = record::Hash().add(key.code).add(key.geometry).value;
      const size_t number =
          program.graph_numbers.try_emplace(family_hash, program.graph_numbers.size() + 1).first->second;
      return Shape{.device = context->device.id,
                   .kind = kind,
                   .name = fmt::format("graph {}", number),
                   .expected_read = declared.read,
                   .expected_write = declared.written,
                   .unseen_kernels = m_graph != nullptr ? m_graph->unseen_kernels() : std::vector<std::string>()};
    });
    can_be_studied = true;
  }

  // Nodes are counted by their activity records, unless there will be none.
  void count_parts(Program& program) override {
    if (program.is_timing() || m_graph == nullptr) return;
    for (const record::KernelNode& node : m_graph->kernel_nodes()) {
      const Id node_shape = program.store.times.node_shape(context->device.id, shape, node);
      program.store.recorder.count_launch({.shape = node_shape, .nvtx = nvtx, .scope = scope});
    }
  }

  record::Addresses addresses() const override {
    return m_graph != nullptr ? record::Addresses(m_graph->addresses()) : std::nullopt;
  }

  record::ReplayPlan plan_replay() override {
    if (m_graph == nullptr) return {.obstacle = "the graph's nodes could not be inspected"};
    return m_graph->plan_replay(*context, *m_times, shape);
  }

 private:
  // A graph that could not be inspected may reach anything.
  void note_reach(Program& program) {
    const Graph::Reach reach =
        m_graph != nullptr ? m_graph->reach(*context) : Graph::Reach{program.contexts.size() > 1};
    if (reach.crosses_contexts) program.forbid_replay(crosses_contexts);
    launch_allocation = reach.launch_allocation;
    has_unseen_work = reach.has_unseen_work;
  }

  CUgraphExec m_handle;
  Graph* m_graph = nullptr;
  record::LaunchTimes* m_times = nullptr;
};

// Nothing can be done until the capture ends, so it leaves nothing waiting.
void begin_capture(Program& program, const Call& /*call*/) {
  program.break_routine();
  program.settle();
  for (const auto& [handle, context] : program.contexts) context->schedule(std::mem_fn(&record::LaunchScheduler::poll));
  ++program.state.captures;
}

void after_beginning_capture(Program& program, const Call& call) {
  if (!call.has_succeeded()) --program.state.captures;
}

// A call that fails may or may not have ended the capture.
void end_capture(Program& program, const Call& call, const cuStreamEndCapture_params& p) {
  const bool is_captured = is_capturing(program, call.resolve(p.hStream));
  if (call.is_entry()) call.memo() = is_captured ? 1 : 0;
  if (!call.is_entry() && call.memo() != 0 && !is_captured) --program.state.captures;
}

constexpr const char* has_graph_memory = "the program has memory that a graph allocated";

constexpr auto add_node = [](Program& program, const Call&, const auto& p) {
  if (p.nodeParams != nullptr && p.nodeParams->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC)
    program.forbid_replay(has_graph_memory);
};

constexpr auto note_bodies = [](Program& program, const Call& call, const auto& p) {
  if (p.nodeParams->type != CU_GRAPH_NODE_TYPE_CONDITIONAL) return;
  const CUDA_CONDITIONAL_NODE_PARAMS& node = p.nodeParams->conditional;
  const auto context = program.context(call.data.context);
  if (!context || node.phGraph_out == nullptr) return;
  context->conditional_bodies[*p.phGraphNode].assign(node.phGraph_out, node.phGraph_out + node.size);
};

constexpr auto instantiate = [](Program& program, const Call& call, const auto& p) {
  program.graphs.erase(*p.phGraphExec);
  try {
    if (const auto context = program.context(call.data.context)) {
      program.graphs.try_emplace(*p.phGraphExec, p.hGraph, *context);
    }
  } catch (const Problem&) {  // NOLINT(bugprone-empty-catch): an unknown graph is measured whole, and says so.
  }
};

// `change` takes the Graph, the call's parameters and the Context.
template <class Change>
auto on_graph_change(Change change) {
  return [change](Program& program, const Call& call, const auto& p) {
    const auto found = program.graphs.find(p.hGraphExec);
    if (found == program.graphs.end()) return;
    try {
      if (const auto context = program.context(call.data.context)) return change(found->second, p, *context);
    } catch (const Problem&) {  // NOLINT(bugprone-empty-catch): as above.
    }
    program.graphs.erase(found);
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
  table.on_success(update, DRAMLENS_CALL(cuGraphExecUpdate), DRAMLENS_CALL(cuGraphExecUpdate_v2));
  table.on_success(set_kernel, DRAMLENS_CALL(cuGraphExecKernelNodeSetParams),
                   DRAMLENS_CALL(cuGraphExecKernelNodeSetParams_v2));
  table.on_success(set_copy, DRAMLENS_CALL(cuGraphExecMemcpyNodeSetParams));
  table.on_success(set_memset, DRAMLENS_CALL(cuGraphExecMemsetNodeSetParams));
  table.on_success(set_child, DRAMLENS_CALL(cuGraphExecChildGraphNodeSetParams));
  table.on_success(enable, DRAMLENS_CALL(cuGraphNodeSetEnabled));
  table.on_success(on_graph_change(set_any_node), DRAMLENS_CALL(cuGraphExecNodeSetParams));
}

}  // namespace

void add_graph_hooks(HookTable& table) {
  for (const char* name : {"cuStreamBeginCapture", "cuStreamBeginCapture_v2", "cuStreamBeginCaptureToGraph"}) {
    table.on_entry(begin_capture, name);
    table.on_exit(after_beginning_capture, name);
  }
  table.on_entry(end_capture, DRAMLENS_CALL(cuStreamEndCapture));
  table.on_exit(end_capture, DRAMLENS_CALL(cuStreamEndCapture));
  table.forbid_replay(has_graph_memory, "cuGraphAddMemAllocNode");
  table.on_entry(add_node, DRAMLENS_CALL(cuGraphAddNode), DRAMLENS_CALL(cuGraphAddNode_v2));
  table.on_success(note_bodies, DRAMLENS_CALL(cuGraphAddNode), DRAMLENS_CALL(cuGraphAddNode_v2));
  // The driver allocates for these, and does not say how much.
  table.settle_before("cuGraphInstantiate", "cuGraphInstantiate_v2", "cuGraphInstantiateWithFlags",
                      "cuGraphInstantiateWithParams", "cuGraphUpload");
  table.on_success(instantiate, DRAMLENS_CALL(cuGraphInstantiate), DRAMLENS_CALL(cuGraphInstantiate_v2),
                   DRAMLENS_CALL(cuGraphInstantiateWithFlags), DRAMLENS_CALL(cuGraphInstantiateWithParams));
  add_change_hooks(table);
  table.on_entry([](Program& program, const Call&, const auto& p) { program.graphs.erase(p.hGraphExec); },
                 DRAMLENS_CALL(cuGraphExecDestroy));
  table.on_submit(passive_work, DRAMLENS_CALL(cuGraphUpload));
  table.on_submit([](Program& program, const Call& call,
                     const auto& p) { submit(program, call, p.hStream, std::make_unique<GraphSubmission>(p.hGraph)); },
                  DRAMLENS_CALL(cuGraphLaunch));
}

}  // namespace dramlens::collectors
