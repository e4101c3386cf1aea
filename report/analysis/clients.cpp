#include "report/analysis/clients.h"

#include <algorithm>

#include "report/analysis/ledger.h"

namespace dramlens::report {
namespace {

using namespace counter;

// Copies within a device and memsets run on the SMs.
bool uses_copy_engine(WorkKind kind) {
  return kind == WorkKind::copy_to_device || kind == WorkKind::copy_to_host || kind == WorkKind::copy_peer;
}

std::string likely_others(const Device& device) {
  if (!device.other_processes.empty()) return "likely another process on this GPU: " + device.other_processes.front();
  return device.display ? "likely the display that this GPU drives" : "";
}

// What DRAM wrote beyond all that the SMs sent to L2. A kernel of one second collects megabytes.
double written_by_others(const Study& study, WorkKind kind, double written) {
  if (uses_copy_engine(kind) || !study.counts.has(l2_writes) || !study.counts.has(l2_reductions)) return 0;
  const double excess = written - (study.counts[l2_writes] + study.counts[l2_reductions] + study.counts[l2_atomics]);
  return excess > study.cold.dram_write.noise + study.deferred_write.noise ? excess : 0;
}

std::vector<ClientTraffic> cold_clients(const Study& study, WorkKind kind, const Device& device) {
  const Counts& counts = study.counts;
  const std::optional<double>& read = study.cold.dram_read.value;
  std::optional<double> written = study.cold.dram_write.value;
  if (written) *written += study.deferred_write.value.value_or(0);
  if (!read) return {{"sm", read, written, Basis::estimated}};

  const double ecc = std::min(counts[ecc_fills], *read);
  const double constants = std::min(counts[constant_misses], *read - ecc);
  const double rest = *read - ecc - constants;
  const auto missed = sm_read_misses(study);
  const double by_sms = missed ? std::min(rest, *missed + sm_atomic_misses(counts)) : rest;
  const double others_wrote = written_by_others(study, kind, written.value_or(0));
  if (written) *written -= others_wrote;
  std::vector<ClientTraffic> clients{{"sm", by_sms, written, missed ? Basis::derived : Basis::estimated}};
  if (constants > 0) clients.push_back({"constant-cache", constants, 0, Basis::measured});
  if (ecc > 0) clients.push_back({"ecc", ecc, 0, Basis::measured});
  if (rest > by_sms || others_wrote > 0) {
    clients.push_back({"other", rest - by_sms, others_wrote, Basis::estimated, likely_others(device)});
  }
  return clients;
}

std::vector<ClientTraffic> live_clients(const Evidence& evidence, const Traffic& live) {
  const LiveSums& sums = evidence.best_live();
  std::vector<ClientTraffic> clients{{"sm", live.dram_read.value, live.dram_write.value, Basis::estimated}};
  const double ecc = std::min(sums.mean(ecc_fills).value_or(0), live.dram_read.value.value_or(0));
  if (ecc > 0) {
    *clients[0].dram_read -= ecc;
    clients.push_back({"ecc", ecc, 0, Basis::measured});
  }
  const std::optional<double> stored = evidence.live_stores();
  if (stored && live.dram_write.value > *stored + live.dram_write.noise) {
    // Earlier work can have left no more than L2 holds.
    const double excess = *live.dram_write.value - *stored;
    const auto l2_bytes = static_cast<double>(evidence.device.l2_bytes);
    const double inherited = l2_bytes > 0 ? std::min(excess, l2_bytes) : excess;
    clients.push_back(
        {"earlier-work", 0, inherited, Basis::estimated, "no less than this, since more was written than stored"});
    if (excess > inherited) {
      clients.push_back({"other", 0, excess - inherited, Basis::estimated, "likely the driver, clearing memory"});
    }
    clients[0].dram_write = stored;
  }
  return clients;
}

void add(std::vector<ClientTraffic>& run, const ClientTraffic& part, double read, double written) {
  if (read <= 0 && written <= 0) return;
  auto client = std::ranges::find(run, part.client, &ClientTraffic::client);
  if (client == run.end()) client = run.insert(client, {part.client, 0, 0, part.basis, part.note});
  *client->dram_read += read;
  *client->dram_write += written;
  client->basis = std::max(client->basis, part.basis);
}

}  // namespace

std::vector<ClientTraffic> clients_of(const Evidence& evidence, const KernelReport& entry) {
  std::vector<ClientTraffic> clients;
  if (evidence.study) {
    clients = cold_clients(*evidence.study, entry.kind, evidence.device);
  } else if (entry.live.dram_read.value || entry.live.dram_write.value) {
    clients = live_clients(evidence, entry.live);
  }
  if (!clients.empty() && uses_copy_engine(entry.kind)) clients[0].client = "copy-engine";
  return clients;
}

void add_to_run_clients(std::vector<ClientTraffic>& run, const KernelReport& entry) {
  if (entry.clients.empty()) return;
  const auto launches = static_cast<double>(entry.launches);
  double read = entry.total_read.value.value_or(0);
  double written = entry.total_write.value.value_or(0);
  std::vector<ClientTraffic> others(entry.clients.begin() + 1, entry.clients.end());
  const auto inherited = std::ranges::find(entry.cold_to_live.write, "inherited-dirty", &LedgerLine::cause);
  if (inherited != entry.cold_to_live.write.end())
    others.push_back({"earlier-work", 0, inherited->bytes, Basis::estimated});
  // A live launch that reads less than a cold one takes less from each client.
  const double cold_reads = entry.cold.dram_read.value.value_or(0) * launches;
  const double scale = launches * (cold_reads > read ? read / cold_reads : 1);

  const Basis of_totals = std::max(entry.total_read.basis, Basis::derived);
  for (ClientTraffic& other : others) {
    const double its_read = std::min(read, other.dram_read.value_or(0) * scale);
    const double its_written = std::min(written, other.dram_write.value_or(0) * launches);
    other.basis = std::max(other.basis, of_totals);
    add(run, other, its_read, its_written);
    read -= its_read;
    written -= its_written;
  }
  add(run, {entry.clients[0].client, 0, 0, std::max(entry.clients[0].basis, of_totals)}, read, written);
}

void add_unattributed_samples(Report& report) {
  double read = 0;
  double written = 0;
  for (const TimelinePoint& point : report.timeline) {
    read += point.dram_read;
    written += point.dram_write;
  }
  add(report.clients, {"other", 0, 0, Basis::derived, "sampled while none of the profiled work ran"},
      std::max(0.0, read - report.total_read.value.value_or(0)),
      std::max(0.0, written - report.total_write.value.value_or(0)));
  // Where samples were lost, the launches' own totals are the larger, and stand.
  if (read >= report.total_read.value.value_or(0)) report.total_read = {.value = read};
  if (written >= report.total_write.value.value_or(0)) report.total_write = {.value = written};
}

}  // namespace dramlens::report
