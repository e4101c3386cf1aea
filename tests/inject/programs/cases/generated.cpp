// `generated SEED`: a valid program of random steps. It works out on the host what each array must hold.
#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <memory>
#include <mutex>
#include <random>
#include <shared_mutex>
#include <thread>
#include <vector>

#include "tests/inject/programs/support/any_memory.h"
#include "tests/inject/programs/support/graphs.h"

using namespace programs;

namespace {

// Freeing memory waits for the whole context, which is not allowed while another thread captures in it.
std::shared_mutex capturing;

// One thread's part. All of its work is in one order, whichever stream it is on.
class RandomWorker {
 public:
  RandomWorker(uint64_t seed, bool is_on_first_gpu) : m_random(seed), m_can_map(is_on_first_gpu) { allocate(); }

  // Returns how many arrays were not as they should be.
  unsigned run() {
    for (uint64_t steps = 5 + below(25); steps > 0; --steps) step();
    for (const Buffer& buffer : m_buffers) verify(buffer);
    return m_wrong;
  }

 private:
  struct Buffer {
    Buffer(AnyMemory::Kind kind, CUstream stream) : memory(kind, stream) {}
    AnyMemory memory;
    unsigned value = 0;
  };

  uint64_t below(uint64_t limit) { return m_random() % limit; }
  Buffer& any_buffer() { return *std::next(m_buffers.begin(), static_cast<ptrdiff_t>(below(m_buffers.size()))); }
  CUstream stream() const { return m_streams.back(); }

  void step() {
    switch (below(12)) {
      case 0: return allocate();
      case 1: return free_oldest();
      case 2: return change_stream();
      case 3: return run_graph();
      case 4: return bump_through_table();
      case 5: return verify(any_buffer());
      // Now and then, long enough for waiting replays to be made from another thread.
      case 6: return std::this_thread::sleep_for(std::chrono::milliseconds(below(10) == 0 ? 180 : 1));
      default: return enqueue_work(stream())();
    }
  }

  void allocate() {
    using enum AnyMemory::Kind;
    const std::array kinds{plain,  plain,  plain,   plain, pitched,
                           pooled, pooled, managed, host,  m_can_map ? mapped : plain};
    const Buffer& buffer = m_buffers.emplace_back(kinds.at(below(kinds.size())), stream());
    launch(m_module.kernel("fill"), stream(), buffer.memory.address(), usual_words, 0);
  }

  void free_oldest() {
    check(cuStreamSynchronize(stream()));
    const std::lock_guard lock(capturing);
    if (m_buffers.size() > 1) m_buffers.pop_front();
  }

  // The old stream may be destroyed while it still has work.
  void change_stream() {
    const Event event;
    check(cuEventRecord(event, stream()));
    check(cuStreamWaitEvent(m_streams.emplace_back(), event, 0));
    if (below(2) == 0) m_streams.pop_front();
  }

  // Returns what the work does to the expected values.
  std::function<void()> enqueue_work(CUstream into) {
    Buffer& to = any_buffer();
    Buffer& from = any_buffer();
    const CUdeviceptr address = to.memory.address();
    const auto value = static_cast<unsigned>(below(100));
    const uint64_t choice = below(5);
    if (choice == 0 && &to != &from) {
      check(cuMemcpyAsync(address, from.memory.address(), usual_bytes, into));
      return [&] { to.value = from.value; };
    }
    if (choice == 1) {
      launch(m_module.kernel("add"), into, address, from.memory.address(), address, usual_words);
      return [&] { to.value += from.value; };
    }
    if (choice == 2) {
      launch(m_module.kernel("fill"), into, address, usual_words, value);
      return [&to, value] { to.value = value; };
    }
    Arguments arguments(address, usual_words);
    check(cuLaunchKernel(m_module.kernel("bump"), 1 + value % 3, 1, 1, usual_threads, 1, 1, 0, into,
                         arguments.pointers(), nullptr));
    return [&to] { ++to.value; };
  }

  void run_graph() {
    Graph graph;
    std::vector<std::function<void()>> effects(1 + below(3));
    std::shared_lock lock(capturing);
    // Other threads may allocate meanwhile.
    check(cuStreamBeginCapture(stream(), CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
    for (auto& effect : effects) effect = enqueue_work(stream());
    check(cuStreamEndCapture(stream(), graph.out()));
    lock.unlock();
    const ExecutableGraph executable(graph);
    for (uint64_t runs = 1 + below(3); runs > 0; --runs) {
      check(cuGraphLaunch(executable, stream()));
      for (const auto& effect : effects) effect();
    }
    check(cuStreamSynchronize(stream()));
  }

  void bump_through_table() {
    Buffer& buffer = any_buffer();
    std::optional<Description> table(buffer.memory.address());
    check(cuStreamSynchronize(nullptr));
    launch(m_module.kernel("bump_described"), stream(), *table);
    check(cuStreamSynchronize(stream()));
    ++buffer.value;
    const std::lock_guard lock(capturing);
    table.reset();
  }

  void verify(const Buffer& buffer) {
    std::vector<unsigned> words(usual_words);
    check(cuMemcpyAsync(reinterpret_cast<CUdeviceptr>(words.data()), buffer.memory.address(), usual_bytes, stream()));
    check(cuStreamSynchronize(stream()));
    if (std::ranges::count(words, buffer.value) != std::ssize(words)) ++m_wrong;
  }

  std::mt19937_64 m_random;
  bool m_can_map;
  Module m_module;
  std::list<Stream> m_streams = std::list<Stream>(1);
  std::list<Buffer> m_buffers;
  unsigned m_wrong = 0;
};

// In a shared context, one of its own, or on the last GPU. It may leave all that it has to the end of the process.
unsigned run_random_worker(uint64_t seed, bool cleans_up) {
  int gpus = 0;
  check(cuDeviceGetCount(&gpus));
  const int gpu = seed % 5 == 0 ? gpus - 1 : 0;
  auto primary = std::make_unique<PrimaryContext>(gpu);
  auto own = seed % 5 == 1 ? std::make_unique<CreatedContext>() : nullptr;
  auto worker = std::make_unique<RandomWorker>(seed, gpu == 0);
  const unsigned wrong = worker->run();
  const std::lock_guard lock(capturing);
  static auto& left = *new std::vector<const void*>();
  if (!cleans_up) left.insert(left.end(), {worker.release(), own.release(), primary.release()});
  worker.reset();
  return wrong;
}

}  // namespace

CASE(generated) {
  std::mt19937_64 random(argument(0, 0));
  check(cuInit(0));
  const bool cleans_up = random() % 2 == 0;
  std::atomic<unsigned> wrong = 0;
  {
    std::vector<std::jthread> threads(random() % 3);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&, seed = random()] { wrong += run_random_worker(seed, cleans_up); });
    }
    wrong += run_random_worker(random(), cleans_up);
  }
  std::printf("wrong: %u\n", wrong.load());
  const uint64_t ending = random() % 3;
  if (ending == 0) std::exit(0);
  if (ending == 1) std::thread([] { std::exit(0); }).join();
}
