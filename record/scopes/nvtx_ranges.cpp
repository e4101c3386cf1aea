#include "record/scopes/nvtx_ranges.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <span>
#include <utility>

#include "base/messages.h"

namespace dramlens::record {
namespace {

// Ranges that are never ended must not pile up.
constexpr size_t max_started = size_t{1} << 20U;
constexpr size_t max_started_names = 4096;
constexpr size_t max_started_in_a_path = 64;

// Open ranges of one name count as one.
class StartedRanges {
 public:
  uint64_t start(config::NvtxRange range) {
    const std::lock_guard lock(m_mutex);
    Name name{std::move(range.domain), std::move(range.name)};
    if (m_by_id.size() == max_started || (m_names.size() == max_started_names && !m_names.contains(name))) {
      if (!std::exchange(m_was_full, true)) tell("too many NVTX ranges are open at once, so later ones are not seen.");
      return ++m_last_id;
    }
    const auto entry = m_names.try_emplace(std::move(name), Uses{++m_last_id}).first;
    if (entry->second.open++ == 0) ++m_version;
    m_by_id.emplace(m_last_id, entry);
    return m_last_id;
  }

  void end(uint64_t id) {
    const std::lock_guard lock(m_mutex);
    const auto range = m_by_id.extract(id);
    if (!range || --range.mapped()->second.open != 0) return;
    m_names.erase(range.mapped());
    ++m_version;
  }

  uint64_t version() const { return m_version; }

  std::vector<config::NvtxRange> oldest_first() {
    const std::lock_guard lock(m_mutex);
    std::map<uint64_t, const Name*> by_age;
    for (const auto& [name, uses] : m_names) by_age[uses.first_id] = &name;
    std::vector<config::NvtxRange> ranges;
    ranges.reserve(by_age.size());
    for (const auto& [id, name] : by_age) ranges.push_back({name->first, name->second});
    return ranges;
  }

 private:
  using Name = std::pair<std::string, std::string>;  // the domain's and the range's
  struct Uses {
    uint64_t first_id = 0;
    size_t open = 0;
  };

  std::mutex m_mutex;
  std::map<Name, Uses> m_names;
  std::unordered_map<uint64_t, std::map<Name, Uses>::iterator> m_by_id;
  uint64_t m_last_id = 0;
  std::atomic<uint64_t> m_version = 0;
  bool m_was_full = false;
};

StartedRanges& started_ranges() {
  static auto& ranges = *new StartedRanges();
  return ranges;
}

struct ThreadRanges {
  std::vector<config::NvtxRange> pushed;
  std::optional<NvtxPlace> place;
  uint64_t place_version = 0;
};

thread_local DeclaredBytes declared;

// A thread_local with a destructor would take the loader's lock, and be gone while others still pop ranges.
ThreadRanges& this_thread() {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, [](void* ranges) { delete static_cast<ThreadRanges*>(ranges); });
    return made;
  }();
  auto* ranges = static_cast<ThreadRanges*>(pthread_getspecific(key));
  if (ranges == nullptr) pthread_setspecific(key, ranges = new ThreadRanges());
  return *ranges;
}

int depth_in(const std::vector<config::NvtxRange>& pushed, const std::string& domain) {
  return static_cast<int>(std::ranges::count(pushed, domain, &config::NvtxRange::domain));
}

std::string path_of(const config::NvtxState& state) {
  std::string path;
  const auto started = std::span(state.started).first(std::min(state.started.size(), max_started_in_a_path));
  for (const auto ranges : {started, std::span(state.pushed)}) {
    for (const config::NvtxRange& range : ranges) {
      path += (path.empty() ? "" : "/") + (range.domain.empty() ? "" : range.domain + "@") + range.name;
    }
  }
  return path;
}

}  // namespace

int push_range(config::NvtxRange range) {
  ThreadRanges& thread = this_thread();
  thread.pushed.push_back(std::move(range));
  thread.place.reset();
  return depth_in(thread.pushed, thread.pushed.back().domain) - 1;
}

int pop_range(const std::string& domain) {
  ThreadRanges& thread = this_thread();
  const auto last = std::ranges::find(thread.pushed.rbegin(), thread.pushed.rend(), domain, &config::NvtxRange::domain);
  if (last == thread.pushed.rend()) return -1;
  thread.pushed.erase(std::next(last).base());
  thread.place.reset();
  return depth_in(thread.pushed, domain);
}

uint64_t start_range(config::NvtxRange range) {
  return started_ranges().start(std::move(range));
}

void end_range(uint64_t id) {
  started_ranges().end(id);
}

NvtxPlace nvtx_place(const config::NvtxFilter& filter, Recorder& recorder, LeftOut& left_out) {
  ThreadRanges& thread = this_thread();
  const uint64_t version = started_ranges().version();
  if (thread.place && thread.place_version == version) return *thread.place;
  const config::NvtxState state{thread.pushed, started_ranges().oldest_first()};
  const bool is_admitted = filter.admits(state);
  if (!is_admitted) left_out.note_nvtx_path(path_of(state));
  thread.place_version = version;
  return thread.place.emplace(NvtxPlace{is_admitted, is_admitted ? recorder.nvtx_path(path_of(state)) : 0});
}

void declare_bytes(DeclaredBytes bytes) {
  declared = bytes;
}

DeclaredBytes take_declared_bytes() {
  return std::exchange(declared, {});
}

}  // namespace dramlens::record
