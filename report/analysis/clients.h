// On whose behalf DRAM bytes moved. DRAM's counters name no client, so the shares come from L2's.
#pragma once

#include "report/evidence.h"

namespace dramlens::report {

// Of a cold launch, deferred writes included; of a live one without a study.
std::vector<ClientTraffic> clients_of(const Evidence& evidence, const KernelReport& entry);

// Adds the entry's totals over the run, divided as its launch is.
void add_to_run_clients(std::vector<ClientTraffic>& run, const KernelReport& entry);

// With samples, the run's totals are measured. What no launch took goes to `other`.
void add_unattributed_samples(Report& report);

// What DRAM wrote during one live copy or memset beyond that transfer's own bytes. The entry must have its clients.
double others_write_backs(const KernelReport& entry);

}  // namespace dramlens::report
