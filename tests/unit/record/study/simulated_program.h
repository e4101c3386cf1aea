// A program on the synthetic device. It calls the LaunchScheduler as the driver hooks do.
#pragma once

#include <gtest/gtest.h>

#include <cstring>

#include "record/study/launch_scheduler.h"
#include "tests/unit/record/study/simulated_gpu.h"
#include "tests/unit/report/analysis/report_lookup.h"

namespace dramlens::record {

struct SimulatedKernel {
  std::string name;
  std::vector<AddressRange> arguments;
  SimulatedGpu::Code code;
  std::string family;  // the name of a kernel from which it differs only in arguments
  uint64_t stream = 1;
  std::function<bool()> can_end;
  std::string obstacle;  // to a replay, as the hooks would find it
  bool is_urgent = false;
  bool is_profiled = true;
  bool is_refused = false;             // by the driver
  std::vector<SimulatedKernel> nodes;  // of a graph
};

class SimulatedProgram {
 public:
  explicit SimulatedProgram(config::Mode mode = config::Mode::explain, bool replay = true) {
    m_settings.mode = mode;
    m_settings.replay = replay;
    gpu.conditions.has_one_pass = mode != config::Mode::explain;
    budget.limit_seconds = 3600;
    m_recorder.add_device(gpu.device());
  }
  ~SimulatedProgram() { scheduler.end(); }
  SimulatedProgram(const SimulatedProgram&) = delete;
  SimulatedProgram& operator=(const SimulatedProgram&) = delete;

  // Word i holds i.
  AddressRange array(uint64_t bytes, bool on_host = false) {
    const AddressRange range{gpu.allocate_for_program(bytes, on_host), bytes};
    std::memcpy(gpu.bytes(range).data(), counting_from(0, range).data(), bytes);
    return range;
  }

  void free(AddressRange array) {
    scheduler.settle();
    gpu.free_for_program(array.address);
  }

  std::vector<uint32_t> words(AddressRange array) {
    std::vector<uint32_t> words(array.bytes / sizeof(uint32_t));
    std::memcpy(words.data(), gpu.bytes(array).data(), array.bytes);
    return words;
  }

  static std::vector<uint32_t> counting_from(uint32_t first, AddressRange array) {
    std::vector<uint32_t> words(array.bytes / sizeof(uint32_t));
    for (uint32_t& word : words) word = first++;
    return words;
  }

  // a[i] += 1
  SimulatedKernel increment(AddressRange a, const std::string& name = "increment") {
    return {name, {a}, [this, a] {
              for (uint64_t at = a.address; at < a.end(); at += sizeof(SimulatedGpu::Sector)) {
                SimulatedGpu::Sector sector = gpu.load(at);
                for (uint32_t& word : sector) ++word;
                gpu.store(at, sector);
              }
            }};
  }

  // c[i] = 3 * a[i] + b[i], for as many as c holds.
  SimulatedKernel add(AddressRange a, AddressRange b, AddressRange c, const std::string& name = "add") {
    return {name, {a, b, c}, [this, a, b, c] {
              for (uint64_t at = 0; at < c.bytes; at += sizeof(SimulatedGpu::Sector)) {
                const SimulatedGpu::Sector first = gpu.load(a.address + at);
                SimulatedGpu::Sector sum = gpu.load(b.address + at);
                for (size_t i = 0; i < sum.size(); ++i) sum[i] += 3 * first[i];
                gpu.store(c.address + at, sum);
              }
            }};
  }

  // Enough to make a program large.
  std::vector<SimulatedKernel> many_light_kernels() {
    std::vector<SimulatedKernel> loop;
    loop.reserve(StudyDepths::many_kernels);
    for (size_t i = 0; i < StudyDepths::many_kernels; ++i)
      loop.push_back(increment(array(32), "light " + std::to_string(i)));
    return loop;
  }

  static SimulatedKernel graph(const std::vector<SimulatedKernel>& nodes) {
    const auto run_all = [nodes] {
      for (const SimulatedKernel& node : nodes) node.code();
    };
    return {.name = "graph", .code = run_all, .nodes = nodes};
  }

  void launch(const SimulatedKernel& kernel, int times = 1) {
    for (; times > 0; --times) {
      Launching work(*this, kernel);
      const LaunchScheduler::Ticket ticket = scheduler.before(work);
      if (!kernel.is_refused) {
        if (work.shape != 0) m_recorder.count_launch({work.shape, 0});
        for (const SimulatedKernel& node : kernel.nodes) m_recorder.count_launch({shape_of(node, work.shape), 0});
        gpu.enqueue(kernel.stream, kernel.code, kernel.can_end, work.window);
      }
      if (ticket.needs_after || kernel.is_refused) scheduler.after(ticket, work, !kernel.is_refused);
    }
  }

  void synchronize() {
    ASSERT_TRUE(gpu.is_idle()) << "the program would wait for ever";
    scheduler.poll();
  }

  // Ends the program.
  report::Report report() {
    scheduler.end();
    Profile profile = m_recorder.take_changes().value();
    profile.process = {.mode = to_string(m_settings.mode), .command = "synthetic", .complete = true};
    return report::analyze_profiles({profile});
  }

  // Of replays, over all kernels.
  int reruns() const { return m_reruns; }

 private:
  class Launching final : public Work {
   public:
    Launching(SimulatedProgram& program, const SimulatedKernel& kernel) : m_program(program), m_kernel(kernel) {
      kind = kind_of(kernel);
      stream = kernel.stream;
      can_be_studied = kernel.is_profiled;
      if (kernel.is_profiled) shape = program.shape_of(kernel);
      family = kernel.family.empty() ? shape : program.m_shapes.at(kernel.family);
    }

    ReplayPlan plan_replay() override {
      ReplayPlan plan{m_kernel.obstacle, {}, m_program.gpu.device_regions(), m_kernel.is_urgent};
      for (const SimulatedKernel& node : m_kernel.nodes) plan.steps.push_back(m_program.step_of(node, shape));
      if (plan.steps.empty()) plan.steps.push_back(m_program.step_of(m_kernel, 0));
      return plan;
    }

    Addresses addresses() const override {
      std::vector<uint64_t> words;
      for (const SimulatedKernel& kernel : m_kernel.nodes.empty() ? std::span(&m_kernel, 1) : m_kernel.nodes) {
        for (const AddressRange& range : kernel.arguments) words.push_back(range.address);
      }
      return words;
    }

    std::vector<Buffer> buffers() override { return buffers_of(m_kernel); }
    void tag(AddressRange range) override { window = range; }

    AddressRange window;

   private:
    SimulatedProgram& m_program;
    const SimulatedKernel& m_kernel;
  };

  static WorkKind kind_of(const SimulatedKernel& kernel) {
    return kernel.nodes.empty() ? WorkKind::kernel : WorkKind::graph;
  }

  Id shape_of(const SimulatedKernel& kernel, Id graph = 0) {
    Id& id = m_shapes[kernel.name];
    if (id == 0) id = m_recorder.add_shape({.device = 1, .kind = kind_of(kernel), .name = kernel.name, .graph = graph});
    return id;
  }

  static std::vector<Buffer> buffers_of(const SimulatedKernel& kernel) {
    std::vector<Buffer> buffers;
    for (const AddressRange& range : kernel.arguments) {
      const auto position = static_cast<uint32_t>(buffers.size());
      buffers.push_back({.argument = position, .argument_offset = 8 * position, .range = range});
    }
    return buffers;
  }

  Step step_of(const SimulatedKernel& kernel, Id graph) {
    const auto run = [this, code = kernel.code](const AddressRange* tagged) {
      ++m_reruns;
      gpu.enqueue_own(code, tagged != nullptr ? *tagged : AddressRange());
    };
    return {.shape = shape_of(kernel, graph), .buffers = buffers_of(kernel), .run = run};
  }

  config::Settings m_settings;
  Recorder m_recorder{[](const std::string&) {}};
  std::map<std::string, Id> m_shapes;
  int m_reruns = 0;

 public:
  SimulatedGpu gpu;
  StudyBudget budget;
  LaunchScheduler scheduler{gpu, m_recorder, m_settings, budget, std::chrono::milliseconds(2)};
};

// One way to profile.
struct Way {
  const char* name;
  config::Mode mode;
  bool replay = true;

  friend void PrintTo(const Way& way, std::ostream* out) { *out << way.name; }
};

inline constexpr Way by_replay{"replay", config::Mode::explain};
inline constexpr Way in_place{"in_place", config::Mode::explain, false};
inline constexpr Way all_cold{"cold", config::Mode::cold};
inline constexpr Way all_live{"live", config::Mode::live};

}  // namespace dramlens::record
