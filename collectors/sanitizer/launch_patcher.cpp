#include "collectors/sanitizer/launch_patcher.h"

#include <thread>
#include <utility>

namespace dramlens::collectors {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

// A patched launch, until its log has been read.
struct LaunchPatcher::Flight {
  Id shape = 0;
  PatchedCall call;
  PatchOrder order;
  std::vector<record::Target> targets;
  std::shared_ptr<const record::ModuleCode> code;
  steady_clock::time_point start = steady_clock::now();
  bool was_launched = false;
  bool stays_patched = false;
};

namespace {

// Events cost a launch a few microseconds, so after these only a sample is timed.
constexpr uint64_t most_timed_calls = 50'000;
// Times decide which launches are patched, and the watchdog's round is longer than many a loop.
constexpr uint64_t calls_between_collections = 32;
constexpr auto longest_wait = 500ms;

// Tells memory on the host or another GPU. The map has little of the host's, so the driver is asked once a page.
class RemoteMemory {
 public:
  RemoteMemory(const record::MemoryMap& memory, int ordinal) : m_memory(memory), m_ordinal(ordinal) {}

  bool operator()(uint64_t address) {
    constexpr uint64_t page_bytes = 4096;
    if (const record::Allocation* known = m_memory.find(address)) {
      return known->kind == record::MemoryKind::host || known->is_foreign_to(m_ordinal, known->context);
    }
    if (std::exchange(m_page, address / page_bytes) != address / page_bytes) {
      m_type = 0;
      driver().cuPointerGetAttribute(&m_type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address);
    }
    return m_type == CU_MEMORYTYPE_HOST;
  }

 private:
  const record::MemoryMap& m_memory;
  int m_ordinal;
  uint64_t m_page = UINT64_MAX;
  unsigned m_type = 0;
};

// Gives the instructions their addresses in the module's line table, or else their offsets in the kernel.
void place_instructions(std::vector<Instruction>& instructions, const PatchOrder& order,
                        const record::ModuleCode* code) {
  std::vector<std::pair<AddressRange, uint64_t>> functions;
  const auto is_in_kernel = [&](const Instruction& row) { return order.kernel_code.contains(row.address); };
  if (code != nullptr) {
    const bool calls_others = !std::ranges::all_of(instructions, is_in_kernel);
    for (const auto& [name, address] : code->addresses) {
      if (name == order.kernel_name) functions.emplace_back(order.kernel_code, address);
      if (name == order.kernel_name || !calls_others) continue;
      if (const auto other = code_of_function(order.module, name)) functions.emplace_back(*other, address);
    }
  }
  for (Instruction& row : instructions) {
    const auto function =
        std::ranges::find_if(functions, [&](const auto& each) { return each.first.contains(row.address); });
    row.line_table = function != functions.end() ? 1 : 0;
    if (function != functions.end()) {
      row.address += function->second - function->first.address;
    } else {
      row.address = static_cast<uint32_t>(row.address - order.kernel_code.address);
    }
  }
}

}  // namespace

LaunchPatcher::LaunchPatcher(const Services& services, PatchingState& shared, CUcontext context, const Device& device,
                             OutstandingWork& outstanding)
    : m_services(services),
      m_shared(shared),
      m_context(context),
      m_device(device),
      m_outstanding(outstanding),
      m_times(services.store.times) {}

void LaunchPatcher::guarded(const std::function<void()>& action) {
  if (m_has_failed || m_services.program.is_off_limits()) return;
  try {
    const CurrentContext current(m_context);
    action();
  } catch (const Problem& problem) {
    m_has_failed = true;
    std::string text = problem.what();
    if (problem.id != "program-fault") text += text.ends_with('.') ? " Patching stops." : ". Patching stops.";
    m_services.store.recorder.notice(problem.id, text);
  }
}

// The program's work may be waiting for the very call that is held back, so after a wait in vain it only asks.
bool LaunchPatcher::await_idle(bool waits) {
  const steady_clock::time_point start = steady_clock::now();
  while (!m_outstanding.is_idle()) {
    const steady_clock::time_point now = steady_clock::now();
    if (!waits || start < m_waits_again) return false;
    if (now - start > longest_wait) {
      m_waits_again = now + 4 * longest_wait;
      return false;
    }
    if (now - start > 2ms) std::this_thread::sleep_for(50us);
  }
  return true;
}

const char* LaunchPatcher::obstacle_to(const KernelLaunch& launch) {
  const auto is_cooperative = [](const CUlaunchAttribute& attribute) {
    return attribute.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE && attribute.value.cooperative != 0;
  };
  if (std::ranges::any_of(launch.attributes, is_cooperative)) {
    return "it is a cooperative launch, whose blocks might not all fit on the GPU once it is patched";
  }
  if (launch.kernel->code && launch.kernel->code->launches_kernels) {
    return "it launches kernels of its own, which cannot be patched with it";
  }
  const bool is_spent = m_shared.schedule.seconds_spent() >= m_services.settings.study_budget_s;
  return is_spent ? "the time for patched launches was used up; --study-budget allows more" : nullptr;
}

bool LaunchPatcher::prepare_log() {
  const uint64_t slots = DeviceLog::page_slots_wanted();
  if (slots > (m_log ? m_log->page_slots() : 0)) {
    m_log.reset();
    m_log.emplace(slots);
  }
  return m_log.has_value();
}

void LaunchPatcher::collect_times() {
  for (const auto& [shape, nanoseconds] : m_times.collect()) m_shared.schedule.note_time(shape, nanoseconds);
}

std::shared_ptr<LaunchPatcher::Flight> LaunchPatcher::take_off(const record::Work& work, const KernelLaunch& launch) {
  const Id shape = work.shape;
  record::Store& store = m_services.store;
  const char* obstacle = obstacle_to(launch);
  if (obstacle != nullptr) m_shared.schedule.leave_alone(shape);
  if (obstacle == nullptr && (m_flight || !await_idle(true))) obstacle = "the GPU was busy with other work each time";
  if (obstacle == nullptr && !prepare_log()) obstacle = "the GPU had no memory left for the patches' log";
  if (obstacle != nullptr) {
    store.recorder.set_unstudied_reason(shape, obstacle);
    return nullptr;
  }
  const record::MemoryMap& memory = m_services.program.memory;
  collect_times();
  m_flight = std::make_shared<Flight>(
      Flight{shape,
             {.sequence = work.sequence, .ordinal = m_shared.schedule.note_patched(shape)},
             {m_context, launch.kernel->module, launch.kernel->name, m_log->address()},
             launch_targets(launch.buffers(memory), memory, store.tensors, m_shared.tensor_maps)});
  return m_flight;
}

LaunchPatcher::Plan LaunchPatcher::before(const record::Work& work, const KernelLaunch* launch, bool has_new_shape) {
  Plan plan;
  const bool is_due = launch != nullptr && m_shared.schedule.is_due(work.shape);
  const bool has_time_left = m_shared.timed_calls < most_timed_calls || m_services.settings.exact_times;
  const bool wants_time = work.shape != 0 && (has_time_left || has_new_shape ||
                                              (launch != nullptr && m_shared.schedule.is_sample(work.shape)));
  land(true);
  if (is_due && m_services.program.is_off_limits()) {
    m_services.store.recorder.set_unstudied_reason(work.shape, "a stream was being captured each time");
  }
  if (!is_due && !wants_time) return plan;
  guarded([&] {
    if (is_due) plan.patched = take_off(work, *launch);
    // Patched code is slow, and so is whatever waits for it.
    const bool is_slowed = m_flight || (launch != nullptr && m_kept_patched.contains(launch->kernel->module));
    if (wants_time && !is_slowed) plan.events = m_times.lend();
    if (plan.events && ++m_shared.timed_calls % calls_between_collections == 0) collect_times();
  });
  if (!plan.events) return plan;
  plan.events->shape = work.shape;
  const auto number = static_cast<uint32_t>(m_stream_numbers.size() + 1);
  plan.events->record = {
      .kernel_name = work.kind == WorkKind::kernel ? "" : nullptr,
      .stream = m_stream_numbers.try_emplace(reinterpret_cast<CUstream>(work.stream), number).first->second,
      .device_ordinal = m_device.ordinal};
  return plan;
}

void LaunchPatcher::begin_call(Plan& plan, CUstream stream) {
  if (plan.patched) order_patch(&plan.patched->order);
  if (plan.events && driver().cuEventRecord(plan.events->start.get(), stream) != CUDA_SUCCESS) plan.events.reset();
}

void LaunchPatcher::end_call(Plan plan, CUstream stream, const record::LaunchTimes::Call& call, bool succeeded) {
  if (plan.patched) {
    order_patch(nullptr);
    plan.patched->was_launched = succeeded;
    plan.patched->code = m_services.store.modules.find(plan.patched->order.module);
    if (succeeded) m_services.store.recorder.list_untimed(call.launch());
  }
  if (!plan.events || !succeeded || driver().cuEventRecord(plan.events->end.get(), stream) != CUDA_SUCCESS) return;
  plan.events->record.correlation = call.correlation;
  m_times.take_back(std::move(*plan.events));
}

record::LaunchLog LaunchPatcher::read_log(Flight& flight) {
  const record::ProgramState& program = m_services.program;
  record::LaunchLog log{.targets = std::move(flight.targets), .code = flight.code};
  record::TensorMapUse tma;
  if (log.code && log.code->tma_users.contains(flight.order.kernel_name)) {
    tma = log.code->tma_users.at(flight.order.kernel_name);
  }
  record::FootprintSums sums(log.targets, RemoteMemory(program.memory, m_device.ordinal));
  m_log->take_pages(sums);
  sums.add_tensor_maps(tma);
  log.footprints = sums.rows();
  const record::LoggedCounts& counts = m_log->take_counts();
  log.instructions = instructions_in(counts, log.targets);
  place_instructions(log.instructions, flight.order, log.code.get());
  log.summary = {.has_all_footprints = counts.has_lost_pages == 0,
                 .has_all_instructions = counts.has_lost_instructions == 0,
                 .uses_tensor_maps = tma.any(),
                 .may_use_textures = program.has_textures || program.surfaces != 0};
  return log;
}

void LaunchPatcher::land(bool waits) {
  if (!m_flight) return;
  guarded([&] {
    if (!await_idle(waits)) return;
    const std::shared_ptr<Flight> flight = std::exchange(m_flight, nullptr);
    const PatchOrder& order = flight->order;
    if (flight->was_launched && order.is_logged) {
      m_shared.launches.record(m_device.id, flight->shape, flight->call, read_log(*flight));
    } else if (flight->was_launched) {
      m_shared.schedule.leave_alone(flight->shape);
      m_services.store.recorder.set_unstudied_reason(
          flight->shape, order.failure.empty() ? "the Compute Sanitizer did not show its launch" : order.failure);
    }
    if (flight->stays_patched) m_kept_patched.insert(order.module);
    if (!m_kept_patched.contains(order.module)) unpatch_module(order.module);
    const std::chrono::duration<double> took = steady_clock::now() - flight->start;
    m_shared.schedule.note_cost(flight->shape, took.count());
  });
}

void LaunchPatcher::tick() {
  land(false);
  collect_ended_times();
}

void LaunchPatcher::collect_ended_times() {
  if (m_times.is_any_running()) guarded([this] { collect_times(); });
}

void LaunchPatcher::keep_patched_module() {
  if (m_flight) m_flight->stays_patched = true;
}

void LaunchPatcher::make_room(uint64_t bytes) {
  // The driver rounds allocations up, and takes some memory for itself.
  constexpr uint64_t margin = uint64_t{64} << 20U;
  if (!m_log) return;
  size_t free = SIZE_MAX;
  guarded([&] {
    size_t total = 0;
    check(driver().cuMemGetInfo(&free, &total));
  });
  if (free < margin || free - margin < bytes) finish(true);
}

bool LaunchPatcher::finish(bool waits) {
  land(waits);
  guarded([&] {
    if ((m_log || m_times.is_any_running()) && await_idle(waits) && !m_flight) m_log.reset();
  });
  collect_ended_times();
  return !m_flight || m_has_failed;
}

void LaunchPatcher::context_was_destroyed() {
  m_has_failed = true;
  m_times.context_was_destroyed();
  if (m_log) m_log->context_was_destroyed();
}

}  // namespace dramlens::collectors
