// The right to write a run, which a dead job does not keep.
#pragma once

#include <atomic>
#include <optional>
#include <thread>

#include "kernels/support/file.h"

namespace lockstep {

/// It is a lock of the kernel's. That may be missing, or not reach other hosts, so the holder also shows that it lives
/// by rewriting the file every second, and a newcomer whom the lock tells nothing watches for that first.
class RunLock {
 public:
  /// Fails if another job has it.
  explicit RunLock(const Path& path);
  RunLock(const RunLock&) = delete;
  RunLock& operator=(const RunLock&) = delete;
  ~RunLock();

  /// Fails if this job stood still for so long that another took it for dead.
  void require_held() const;

 private:
  [[noreturn]] void fail_as_taken() const;
  void outwait(const std::string& claim) const;
  void keep_renewing();
  /// False if the file holds another's claim.
  bool renew();

  File file_;
  std::string holder_;
  std::string claim_;
  int64_t renewals_ = 0;
  std::atomic<bool> is_lost_ = false;
  std::jthread renewer_;
};

/// Whether a job has taken the lock and not given it back. It may have died since.
bool is_claimed(const Path& lock);

/// The host and process of the job that is writing the run, if one is. It takes no lock, and may wait three seconds for
/// a sign of life.
std::optional<std::string> living_holder(const Path& lock);

enum class Locking : uint8_t { held, taken, unsupported };
/// Takes the kernel's lock without waiting. It lasts as long as `file`.
Locking try_lock(const File& file);

}  // namespace lockstep
