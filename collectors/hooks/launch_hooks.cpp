// The calls that launch kernels, and those that only keep a stream busy.
#include "collectors/cuda/replay_plan.h"
#include "collectors/hooks/submission.h"

namespace dramlens::collectors {
namespace {

// The pointers are the caller's, and last only for the call.
struct LaunchRequest {
  CUfunction function;
  CUlaunchConfig config;
  void** parameters;
  void** extra;
  bool is_cooperative = false;
};

class KernelSubmission final : public Submission {
 public:
  explicit KernelSubmission(const LaunchRequest& request) : m_request(request) {}

  void identify(inject::Session& session) override {
    const DeclaredBytes declared = take_declared_bytes();
    std::optional<CurrentContext> borrowed;
    if (session.contexts.size() > 1) borrowed.emplace(context->handle);
    const std::shared_ptr<Kernel>& kernel = context->kernels.find(m_request.function);
    if (!kernel || !kernel->passes_filter || !is_in_scope(session) || !session.selection.take_launch()) return;
    read_request(kernel, session.program);

    record::Hash geometry = record::Hash().add(kernel_launch().geometry_hash());
    for (const auto& bytes : {declared.read, declared.written}) geometry.add(bytes ? uint64_t(*bytes) : UINT64_MAX);
    const record::ShapeKey key{kernel->code_hash, geometry.value,
                               kernel_launch().arguments_hash(session.program.memory)};
    const record::ShapeIds ids = session.shapes.find(key, [&] { return describe(declared); });
    shape = ids.shape;
    family = ids.family;
    can_be_studied = true;
    if (kernel_launch().has_persisting_window()) context->persisting_window = kernel_launch().window;
  }

  record::ReplayPlan plan_replay() override {
    record::ReplayPlan plan = begin_replay_plan(*context);
    add_replay_step(plan, *context, kernel_launch(), shape);
    return plan;
  }

  std::vector<record::Buffer> buffers() override {
    return kernel_launch().window ? std::vector<record::Buffer>() : kernel_launch().buffers(context->program().memory);
  }

  // The call's own attributes cannot be changed, but a launch takes its stream's window when it is made.
  void tag(AddressRange range) override {
    check(set_stream_window(tagging_window(range)));
    m_is_tagged = true;
  }

  void conclude() override {
    if (m_is_tagged) set_stream_window({});
  }

 private:
  KernelLaunch& kernel_launch() const { return context->entering_launch; }

  CUresult set_stream_window(const CUaccessPolicyWindow& window) const {
    CUstreamAttrValue value{};
    value.accessPolicyWindow = window;
    return driver().cuStreamSetAttribute(cuda_stream, CU_STREAM_ATTRIBUTE_ACCESS_POLICY_WINDOW, &value);
  }

  void read_request(const std::shared_ptr<Kernel>& kernel, const record::ProgramState& program) {
    const CUlaunchConfig& config = m_request.config;
    KernelLaunch& launch = kernel_launch();
    launch.kernel = kernel;
    launch.set_geometry(config);
    launch.set_arguments(m_request.parameters, m_request.extra);
    launch.clear_attributes();
    if (program.has_stream_windows && program.captures == 0) {
      CUlaunchAttribute of_stream{.id = CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW};
      driver().cuStreamGetAttribute(cuda_stream, of_stream.id, &of_stream.value);
      launch.add_attribute(of_stream);
    }
    for (unsigned i = 0; i < config.numAttrs && config.attrs != nullptr; ++i) launch.add_attribute(config.attrs[i]);
    if (m_request.is_cooperative) {
      CUlaunchAttribute cooperative{.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE};
      cooperative.value.cooperative = 1;
      launch.add_attribute(cooperative);
    }
  }

  Shape describe(const DeclaredBytes& declared) const {
    const Kernel& kernel = *kernel_launch().kernel;
    Shape described{.device = context->device.id,
                    .name = kernel.name,
                    .grid = kernel_launch().grid,
                    .block = kernel_launch().block,
                    .shared_bytes = kernel.static_shared_bytes + kernel_launch().dynamic_shared_bytes,
                    .registers = kernel.registers,
                    .local_bytes = kernel.local_bytes,
                    .call_site = record::describe_call_site(record::CallStack::here()),
                    .expected_read = declared.read,
                    .expected_write = declared.written};
    if (kernel_launch().has_persisting_window()) {
      size_t limit = 0;
      driver().cuCtxGetLimit(&limit, CU_LIMIT_PERSISTING_L2_CACHE_SIZE);
      described.persisting_limit_bytes = limit;
      described.persisting_window_bytes = static_cast<uint64_t>(static_cast<double>(kernel_launch().window->num_bytes) *
                                                                kernel_launch().window->hitRatio);
    }
    return described;
  }

  LaunchRequest m_request;
  bool m_is_tagged = false;
};

void launch(const Call& call, const LaunchRequest& request) {
  submit(call, request.config.hStream, [&] { return std::make_unique<KernelSubmission>(request); });
}

CUlaunchConfig config_of(const auto& p) {
  return {p.gridDimX, p.gridDimY, p.gridDimZ, p.blockDimX, p.blockDimY, p.blockDimZ, p.sharedMemBytes, p.hStream};
}

// These calls take their block and arguments from earlier ones, so the kernel is timed and counted, but not studied.
class LegacySubmission final : public Submission {
 public:
  LegacySubmission(CUfunction function, Dim3 grid) : m_function(function), m_grid(grid) {}

  void identify(inject::Session& session) override {
    const std::shared_ptr<Kernel>& kernel = context->kernels.find(m_function);
    if (!kernel || !kernel->passes_filter || !is_in_scope(session) || !session.selection.take_launch()) return;
    const auto describe = [&] {
      return Shape{.device = context->device.id,
                   .name = kernel->name,
                   .grid = m_grid,
                   .registers = kernel->registers,
                   .unstudied_reason = "it was launched through cuLaunch or cuLaunchGrid, which hide its arguments"};
    };
    shape = session.shapes.find({kernel->code_hash, record::Hash().add(m_grid).value, 0}, describe).shape;
  }

 private:
  CUfunction m_function;
  Dim3 m_grid;
};

constexpr auto launch_grid = [](const Call& call, const auto& p) {
  Dim3 grid{1, 1, 1};
  if constexpr (requires { p.grid_width; }) grid = {uint32_t(p.grid_width), uint32_t(p.grid_height), 1};
  submit(call, stream_of(p), [&] { return std::make_unique<LegacySubmission>(p.f, grid); });
};

// A replay would fail if its kernel were allowed less shared memory than it was launched with.
void limit_shared_memory(const Call& call, CUfunction function, CUfunction_attribute attribute, int bytes) {
  if (!call.is_entry() || attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) return;
  const auto gate = call.enter_gate();
  for (const auto& [handle, context] : call.session.contexts) {
    const Kernel* kernel = context->kernels.find_known(function);
    if (kernel != nullptr && static_cast<int64_t>(kernel->most_shared_bytes_replayed) > bytes) call.session.settle();
  }
}

}  // namespace

void add_launch_hooks(HookTable& table) {
  DRAMLENS_HOOK(table, cuLaunchKernel, [](const Call& call, const auto& p) {
    launch(call, {p.f, config_of(p), p.kernelParams, p.extra});
  });
  DRAMLENS_HOOK(table, cuLaunchCooperativeKernel, [](const Call& call, const auto& p) {
    launch(call, {p.f, config_of(p), p.kernelParams, nullptr, true});
  });
  DRAMLENS_HOOK(table, cuLaunchKernelEx, [](const Call& call, const auto& p) {
    if (p.config != nullptr) launch(call, {p.f, *p.config, p.kernelParams, p.extra});
  });
  DRAMLENS_HOOK(table, cuLaunch, launch_grid);
  DRAMLENS_HOOK(table, cuLaunchGrid, launch_grid);
  DRAMLENS_HOOK(table, cuLaunchGridAsync, launch_grid);
  DRAMLENS_HOOK(table, cuFuncSetAttribute,
                [](const Call& call, const auto& p) { limit_shared_memory(call, p.hfunc, p.attrib, p.value); });
  DRAMLENS_HOOK(table, cuKernelSetAttribute, [](const Call& call, const auto& p) {
    limit_shared_memory(call, reinterpret_cast<CUfunction>(p.kernel), p.attrib, p.val);
  });

  DRAMLENS_HOOK(table, cuLaunchHostFunc, passive_work);
  DRAMLENS_HOOK(table, cuStreamAddCallback, passive_work);
  DRAMLENS_HOOK(table, cuStreamWaitEvent, passive_work);
  DRAMLENS_HOOK(table, cuWaitExternalSemaphoresAsync, passive_work);
  DRAMLENS_HOOK(table, cuStreamWaitValue32, passive_work);
  DRAMLENS_HOOK(table, cuStreamWaitValue32_v2, passive_work);
  DRAMLENS_HOOK(table, cuStreamWaitValue64, passive_work);
  DRAMLENS_HOOK(table, cuStreamWaitValue64_v2, passive_work);
  DRAMLENS_HOOK(table, cuStreamWriteValue32, unprofiled_work);
  DRAMLENS_HOOK(table, cuStreamWriteValue32_v2, unprofiled_work);
  DRAMLENS_HOOK(table, cuStreamWriteValue64, unprofiled_work);
  DRAMLENS_HOOK(table, cuStreamWriteValue64_v2, unprofiled_work);
  DRAMLENS_HOOK(table, cuStreamBatchMemOp, unprofiled_work);
  DRAMLENS_HOOK(table, cuStreamBatchMemOp_v2, unprofiled_work);
}

}  // namespace dramlens::collectors
