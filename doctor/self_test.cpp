#include "doctor/self_test.h"

#include <algorithm>

#include "collectors/machine/gpu_access.h"

namespace dramlens::doctor {

SelfTest read_self_test(int gpu, const report::Report& report) {
  constexpr double array_bytes = collectors::self_test_words * sizeof(uint32_t);
  SelfTest test{.gpu = gpu, .notices = report.notices};
  std::string reason = "The profile does not hold the test's kernel.";
  for (const report::KernelReport& kernel : report.kernels) {
    if (kernel.name != collectors::self_test_kernel) continue;
    const report::Figure& read = kernel.cold.dram_read;
    const report::Figure& written = kernel.cold.dram_write;
    const report::Figure& deferred = kernel.deferred_write;
    if (read.value && written.value && deferred.value) {
      test.figures = {{"DRAM reads", 2 * array_bytes, *read.value},
                      {"DRAM writes", array_bytes, *written.value + *deferred.value}};
      test.noise_bytes = std::max({read.noise, written.noise, deferred.noise});
      return test;
    }
    reason = !read.value ? read.missing : !written.value ? written.missing : deferred.missing;
  }
  for (const Notice& notice : report.notices) test.problem += (test.problem.empty() ? "" : " ") + notice.text;
  if (test.problem.empty()) test.problem = reason;
  return test;
}

}  // namespace dramlens::doctor
