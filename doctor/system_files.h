// What /proc and /sys say. `root` is "/" outside tests. Nothing is written, and what cannot be read is unknown.
#pragma once

#include <filesystem>
#include <string>

#include "doctor/diagnosis.h"

namespace dramlens::doctor {

HostFacts read_host_facts(const std::filesystem::path& root);

// `address` is like "0000:3b:00.0", in either case, with a domain of any width.
collectors::PciPath read_pci_path(const std::filesystem::path& root, const std::string& address);

}  // namespace dramlens::doctor
