#include "record/study/gpu_lock.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <thread>

namespace dramlens::record {
namespace {

enum Byte : off_t { presence, turn };

// These locks belong to the open file, not to the process, so two contexts in one process see each other.
bool control(int file, int command, Byte byte, short& type) {
  struct flock lock {};
  lock.l_type = type;
  lock.l_start = byte;
  lock.l_len = 1;
  const bool succeeded = fcntl(file, command, &lock) == 0;
  type = lock.l_type;
  return succeeded;
}

bool set_lock(int file, Byte byte, short type) {
  return control(file, F_OFD_SETLK, byte, type);
}

}  // namespace

GpuLock::GpuLock(const std::string& device_uuid) {
  // Not TMPDIR, which launchers set for each rank or job.
  const std::string path = "/tmp/dramlens-" + device_uuid + ".lock";
  constexpr int flags = O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  constexpr mode_t for_everyone = 0666;
  m_file = open(path.c_str(), flags | O_CREAT | O_EXCL, for_everyone);
  if (m_file >= 0) fchmod(m_file, for_everyone);
  if (m_file < 0) m_file = open(path.c_str(), flags);
  set_lock(m_file, presence, F_RDLCK);
}

GpuLock::~GpuLock() {
  // Closing is not enough: a forked child shares the open file.
  leave();
  if (m_file >= 0) close(m_file);
}

void GpuLock::leave() const {
  end_turn();
  set_lock(m_file, presence, F_UNLCK);
}

bool GpuLock::are_others_present() const {
  short type = F_WRLCK;
  return control(m_file, F_OFD_GETLK, presence, type) && type != F_UNLCK;
}

bool GpuLock::take_turn(std::chrono::milliseconds limit) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (!set_lock(m_file, turn, F_WRLCK) && (errno == EAGAIN || errno == EACCES)) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

void GpuLock::end_turn() const {
  set_lock(m_file, turn, F_UNLCK);
}

}  // namespace dramlens::record
