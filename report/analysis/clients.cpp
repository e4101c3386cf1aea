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
  const auto stores = study.counts.find(l2_writes);
  const auto atomics = study.counts.atomics_sent();
  if (uses_copy_engine(kind) || !stores || !atomics) return 0;
  const double excess = written - (*stores + *atomics);
  return excess > study.cold.dram_write.noise + study.deferred_write.noise ? excess : 0;
}

// Takes a client's reads out of `rest`. Without its counter the client has no row, and its bytes stay there.
std::optional<ClientTraffic> take_reads(const char* client, std::optional<double> counted, double& rest) {
  if (!counted || std::min(*counted, rest) <= 0) return std::nullopt;
  const double bytes = std::min(*counted, rest);
  rest -= bytes;
  return ClientTraffic{client, bytes, 0, Basis::measured};
}

std::vector<ClientTraffic> cold_clients(const Study& study, WorkKind kind, const Device& device) {
  const Counts& counts = study.counts;
  const std::optional<double>& read = study.cold.dram_read.value;
  std::optional<double> written = study.cold.dram_write.value;
  if (written && study.deferred_write.value) *written += *study.deferred_write.value;
  if (!read) return {{"sm", read, written, Basis::estimated}};

  double rest = *read;
  const auto ecc = take_reads("ecc", counts.find(ecc_fills), rest);
  const auto constants = take_reads("constant-cache", counts.find(constant_misses), rest);
  Figure missed = sm_read_misses(study);
  if (const auto by_atomics = sm_atomic_misses(counts); by_atomics && missed.value) *missed.value += *by_atomics;
  const double by_sms = missed.value ? std::min(rest, *missed.value) : rest;
  const double others_wrote = written ? written_by_others(study, kind, *written) : 0;
  if (written) *written -= others_wrote;
  std::vector<ClientTraffic> clients{{"sm", by_sms, written, missed.value ? missed.basis : Basis::estimated}};
  if (constants) clients.push_back(*constants);
  if (ecc) clients.push_back(*ecc);
  if (rest > by_sms || others_wrote > 0) {
    clients.push_back({"other", rest - by_sms, others_wrote, Basis::estimated, likely_others(device)});
  }
  return clients;
}

std::vector<ClientTraffic> live_clients(const Evidence& evidence, const Traffic& live) {
  std::vector<ClientTraffic> clients{{"sm", live.dram_read.value, live.dram_write.value, Basis::estimated}};
  if (std::optional<double>& read = clients[0].dram_read) {
    if (const auto ecc = take_reads("ecc", evidence.best_live().mean(ecc_fills), *read)) clients.push_back(*ecc);
  }
  const std::optional<Stores> stored = evidence.live_stores();
  // A transfer's size is exact, however much its readings vary.
  const double noise = is_transfer(evidence.shape.kind) ? 0 : live.dram_write.noise;
  if (!stored || live.dram_write.value <= stored->bytes + noise) return clients;
  if (stored->lacks_atomics) {
    clients[0].note = "atomics were not counted, so their writes cannot be told from earlier work's, and both are here";
    return clients;
  }
  // Earlier work can have left no more than L2 holds.
  const double excess = *live.dram_write.value - stored->bytes;
  const auto l2_bytes = static_cast<double>(evidence.device.l2_bytes);
  const double inherited = l2_bytes > 0 ? std::min(excess, l2_bytes) : excess;
  clients.push_back(
      {"earlier-work", 0, inherited, Basis::estimated, "no less than this, since more was written than stored"});
  if (excess > inherited) {
    clients.push_back({"other", 0, excess - inherited, Basis::estimated, "likely the driver, clearing memory"});
  }
  clients[0].dram_write = stored->bytes;
  return clients;
}

void add(std::vector<ClientTraffic>& run, const ClientTraffic& part, double read, double written) {
  if (read <= 0 && written <= 0) return;
  auto client = std::ranges::find(run, part.client, &ClientTraffic::client);
  if (client == run.end()) client = run.insert(client, {part.client, 0, 0, part.basis, part.note});
  *client->dram_read += read;
  *client->dram_write += written;
  client->basis = std::max(client->basis, part.basis);
  if (client->client == "sm" && client->note.empty()) client->note = part.note;
}

}  // namespace

std::vector<ClientTraffic> clients_of(const Evidence& evidence, const KernelReport& entry) {
  std::vector<ClientTraffic> clients;
  if (entry.total_unsplit.value) return clients;
  if (evidence.study) {
    clients = cold_clients(*evidence.study, entry.kind, evidence.device);
  } else if (entry.live.dram_read.value || entry.live.dram_write.value) {
    clients = live_clients(evidence, entry.live);
  }
  if (!clients.empty() && uses_copy_engine(entry.kind)) clients[0].client = "copy-engine";
  return clients;
}

double others_write_backs(const KernelReport& entry) {
  if (!is_transfer(entry.kind) || entry.cold.dram_write.value || entry.clients.empty() || !entry.live.dram_write.value)
    return 0;
  return *entry.live.dram_write.value - *entry.clients[0].dram_write;
}

void add_to_run_clients(std::vector<ClientTraffic>& run, const KernelReport& entry) {
  if (entry.clients.empty()) return;
  const auto launches = static_cast<double>(entry.launches);
  double read = entry.total_read.value.value_or(0);
  double written = entry.total_write.value.value_or(0);
  std::vector<ClientTraffic> others(entry.clients.begin() + 1, entry.clients.end());
  if (const auto inherited = entry.cold_to_live.write_line(Cause::inherited_dirty); inherited > 0) {
    others.push_back({"earlier-work", 0, inherited, Basis::estimated});
  }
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
  add(run, {entry.clients[0].client, 0, 0, std::max(entry.clients[0].basis, of_totals), entry.clients[0].note}, read,
      written);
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
