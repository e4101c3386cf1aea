#include "tests/fakes/cupti/counter_claim.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <bitset>

#include "tests/fakes/cupti/call.h"
#include "tests/fakes/machine/failure.h"
#include "tests/fakes/machine/quirks.h"

namespace fake {
namespace {

std::bitset<8> claimed_in_this_process;

}  // namespace

CounterClaim::CounterClaim(const Gpu& gpu) : m_ordinal(gpu.ordinal) {
  require(!claimed_in_this_process[m_ordinal], CUPTI_ERROR_HARDWARE_BUSY);
  if (const std::string folder = machine_folder(); !folder.empty()) {
    const std::string path = folder + "/counters-" + std::to_string(m_ordinal);
    m_lock_file = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (m_lock_file < 0) fail("FAKE_GPU_FOLDER cannot hold " + path);
    if (flock(m_lock_file, LOCK_EX | LOCK_NB) != 0) {
      close(m_lock_file);
      throw CuptiRefusal{CUPTI_ERROR_HARDWARE_BUSY};
    }
  }
  claimed_in_this_process.set(m_ordinal);
}

CounterClaim::~CounterClaim() {
  claimed_in_this_process[m_ordinal] = false;
  if (m_lock_file < 0) return;
  flock(m_lock_file, LOCK_UN);  // a forked child may keep the file open
  close(m_lock_file);
}

}  // namespace fake
