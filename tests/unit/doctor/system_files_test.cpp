// The /proc and /sys trees here are synthetic.
#include "doctor/system_files.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <fstream>

namespace dramlens::doctor {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;

class SystemFiles : public testing::Test {
 protected:
  static constexpr const char* address = "0000:1a:00.0";
  const fs::path root = fs::path(testing::TempDir()) / ("dramlens-system-" + std::to_string(getpid()));
  const fs::path root_port = "sys/devices/pci0000:17/0000:17:00.0";
  const fs::path switch_port = root_port / "0000:18:08.0";
  const fs::path gpu = switch_port / address;

  void SetUp() override {
    fs::create_directories(root / gpu);
    fs::create_directories(root / "sys/bus/pci/devices");
    fs::create_directory_symlink(root / gpu, root / "sys/bus/pci/devices" / address);
  }
  void TearDown() override { fs::remove_all(root); }

  void write(const fs::path& file, const std::string& text) const {
    fs::create_directories((root / file).parent_path());
    std::ofstream(root / file, std::ios::binary) << text;
  }

  // Error reporting at 0x100, then ACS at 0x148, which offers every feature.
  static std::string config_with_acs(char control) {
    std::string config(4096, '\0');
    config.replace(0x100, 4, {0x01, 0x00, '\x81', 0x14});
    config.replace(0x148, 8, {0x0d, 0x00, 0x01, 0x00, 0x5f, 0x00, control, 0x00});
    return config;
  }
};

TEST_F(SystemFiles, NamesTheBridgesWhoseAcsRedirects) {
  write(root_port / "config", config_with_acs(0x01));
  write(switch_port / "config", config_with_acs(0x1d));
  const collectors::PciPath path = read_pci_path(root, "00000000:1A:00.0");
  EXPECT_TRUE(path.acs_known);
  EXPECT_THAT(path.redirecting_bridges, ElementsAre("0000:18:08.0"));
}

TEST_F(SystemFiles, LeavesAcsUnknownWithoutRoot) {
  write(root_port / "config", config_with_acs(0x1d).substr(0, 64));
  write(switch_port / "config", config_with_acs(0x1d).substr(0, 64));
  EXPECT_STREQ(acs_state(read_pci_path(root, address)), "unknown");
}

TEST_F(SystemFiles, EndsACapabilityListThatLoops) {
  write(root_port / "config", std::string(4096, '\0').replace(0x100, 4, {0x01, 0x00, 0x01, 0x10}));
  write(switch_port / "config", std::string(4096, '\0'));
  EXPECT_STREQ(acs_state(read_pci_path(root, address)), "off");
}

TEST_F(SystemFiles, ReadsEachIommuMode) {
  EXPECT_EQ(read_pci_path(root, address).iommu, collectors::Iommu::unknown);
  fs::create_directories(root / "sys/class/iommu");
  EXPECT_EQ(read_pci_path(root, address).iommu, collectors::Iommu::off);
  fs::create_directories(root / "sys/class/iommu/dmar0");
  EXPECT_EQ(read_pci_path(root, address).iommu, collectors::Iommu::unknown);
  write(gpu / "iommu_group/type", "DMA-FQ\n");
  EXPECT_EQ(read_pci_path(root, address).iommu, collectors::Iommu::translating);
  write(gpu / "iommu_group/type", "identity\n");
  EXPECT_EQ(read_pci_path(root, address).iommu, collectors::Iommu::passthrough);
  EXPECT_EQ(read_pci_path(root, "0000:ff:00.0").iommu, collectors::Iommu::unknown);
}

TEST_F(SystemFiles, ReadsTheDriverThePrivilegesAndTheDaemons) {
  write("proc/driver/nvidia/version", "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  580.65.06  Release\n");
  write("proc/driver/nvidia/params", "ResmanDebugLevel: 4294967295\nRmProfilingAdminOnly: 1\n");
  write("proc/self/status", "CapPrm:\t000001ffffffffff\nCapEff:\t00000000a80425fb\n");
  write("proc/cpuinfo", "processor\t: 0\nflags\t\t: fpu hypervisor avx\n");
  write("proc/7/comm", "nv-hostengine\n");
  write("proc/8/comm", "nvidia-cuda-mps\n");
  write("proc/9/comm", "bash\n");
  const HostFacts facts = read_host_facts(root);
  EXPECT_EQ(facts.driver_version, "580.65.06");
  EXPECT_EQ(facts.counters_restricted, true);
  EXPECT_FALSE(facts.privileged) << "a container's default capabilities lack SYS_ADMIN";
  EXPECT_TRUE(facts.virtual_machine);
  EXPECT_THAT(facts.dcgm, ElementsAre("7 nv-hostengine"));
  EXPECT_THAT(facts.mps, ElementsAre("8 nvidia-cuda-mps"));

  write("proc/self/status", "CapEff:\t0000000000200000\n");
  EXPECT_TRUE(read_host_facts(root).privileged);
}

TEST_F(SystemFiles, FindsHiddenDaemonsByTheirFiles) {
  unsetenv("CUDA_MPS_PIPE_DIRECTORY");
  EXPECT_THAT(read_host_facts(root).mps, testing::IsEmpty());
  write("run/nvhostengine.pid", "7\n");
  write("tmp/nvidia-mps/control", "");
  EXPECT_EQ(read_host_facts(root).dcgm.size(), 1U);
  EXPECT_EQ(read_host_facts(root).mps.size(), 1U);
}

TEST_F(SystemFiles, KnowsNothingWithoutProc) {
  EXPECT_EQ(read_host_facts(root).counters_restricted, std::nullopt);
}

}  // namespace
}  // namespace dramlens::doctor
