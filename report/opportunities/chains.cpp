#include "report/opportunities/chains.h"

#include <numeric>
#include <utility>

namespace dramlens::report {
namespace {

// Work that is further apart than this is not one place in the program.
constexpr size_t longest_gap = 64;

bool can_lead(const FlowLaunch& launch) {
  const bool is_on_device = launch.kind == WorkKind::kernel || launch.kind == WorkKind::copy_on_device;
  // Other calls on lists, such as clipping, have sums that their tensors' sizes do not show.
  if (launch.has_lists && !launch.is_in_optimizer) return false;
  return is_on_device && launch.is_known && !launch.is_matrix_work && !launch.uses_tma;
}

// An optimizer's step is one place, however many counters it fetches meanwhile.
bool are_near(const FlowLaunch& earlier, const FlowLaunch& later, size_t gap) {
  if (earlier.is_backward != later.is_backward || earlier.is_in_optimizer != later.is_in_optimizer) return false;
  return gap <= longest_gap || later.is_in_optimizer;
}

bool is_large(const FlowLaunch& launch, double bytes) {
  return launch.has_lists ? bytes > 0 : bytes >= launch.touched().both() / 32;
}

// It reads each of its large inputs about once, and all of it. A broadcast adds loads, and a stencil adds more.
bool streams(const FlowLaunch& launch) {
  const auto is_read_once = [&](const Use& use) {
    return !is_large(launch, use.touched.read) ||
           (use.requested <= 1.3 * use.touched.read && use.touched.read >= 0.2 * use.size);
  };
  const Moved touched = launch.touched();
  return can_lead(launch) && launch.loaded.value_or(0) <= 3 * std::max(touched.read, touched.written) &&
         std::ranges::all_of(launch.uses, is_read_once);
}

class ChainFinder {
 public:
  explicit ChainFinder(const Dataflow& flow)
      : m_flow(flow), m_parents(flow.launches.size()), m_is_open(flow.launches.size()) {
    std::iota(m_parents.begin(), m_parents.end(), 0);
  }

  std::vector<std::vector<size_t>> find() {
    for (size_t launch = 0; launch < m_flow.launches.size(); ++launch) add(launch);
    std::map<size_t, std::vector<size_t>> by_last;
    for (size_t launch = 0; launch < m_flow.launches.size(); ++launch) by_last[last_of(launch)].push_back(launch);
    std::vector<std::vector<size_t>> chains;
    for (auto& [last, chain] : by_last) {
      if (chain.size() > 1) chains.push_back(std::move(chain));
    }
    return chains;
  }

 private:
  size_t last_of(size_t launch) {
    while (m_parents[launch] != launch) launch = m_parents[launch] = m_parents[m_parents[launch]];
    return launch;
  }

  // A sum over all elements is known only once every one of them has been seen.
  bool is_a_total(UseRef written) const {
    return m_flow[written].size <= most_bytes_of_a_total && !m_flow.launches[written.launch].has_lists &&
           m_flow.launches[written.launch].touched().read > 16 * most_bytes_of_a_total;
  }

  // The host may hand what it fetches to later kernels by value. Partial sums are too few to count as a write.
  void add_writers(Id allocation, std::set<size_t>& chains) {
    for (const size_t user : m_users[allocation]) {
      const std::vector<Use>& uses = m_flow.launches[user].uses;
      if (std::ranges::find(uses, allocation, &Use::allocation)->touched.written > 0) chains.insert(last_of(user));
    }
  }

  void add(size_t index) {
    const FlowLaunch& launch = m_flow.launches[index];
    std::set<size_t> sharing;   // chains that it shares a large tensor with
    std::set<size_t> followed;  // chains that must come before it
    std::set<size_t> awaited;   // chains that must have ended
    for (const Use& use : launch.uses) {
      Users& users = m_users[use.allocation];
      for (const UseRef writer : use.reads ? m_flow.values[*use.reads].writers : std::vector<UseRef>()) {
        if (writer.launch < index) (is_a_total(writer) ? awaited : followed).insert(last_of(writer.launch));
      }
      if (launch.kind == WorkKind::copy_to_host) add_writers(use.allocation, awaited);
      if (use.reads && is_large(launch, use.touched.read) && !users.empty()) sharing.insert(last_of(users.back()));
      for (const size_t earlier : use.writes ? std::exchange(users, {}) : Users()) followed.insert(last_of(earlier));
      users.push_back(index);
    }
    for (const size_t chain : awaited) m_is_open[chain] = false;
    for (const size_t chain : sharing) {
      const bool is_near = are_near(m_flow.launches[chain], launch, index - chain);
      if (m_is_open[chain] && is_near && streams(launch)) m_parents[chain] = index;
    }
    for (const size_t chain : followed) m_is_open[chain] = false;
    m_is_open[index] = can_lead(launch);
  }

  using Users = std::vector<size_t>;  // since the last write, that one included

  const Dataflow& m_flow;
  std::vector<size_t> m_parents;
  std::vector<bool> m_is_open;  // by a chain's last launch
  std::map<Id, Users> m_users;
};

}  // namespace

std::vector<std::vector<size_t>> chains_in(const Dataflow& flow) {
  return ChainFinder(flow).find();
}

}  // namespace dramlens::report
