#include "checkpoint/run_lock.h"

#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <condition_variable>
#include <mutex>

#include "kernels/device.h"
#include "kernels/support/console.h"

namespace lockstep {
namespace {

constexpr std::chrono::seconds kRenewal{1};
/// A claim that stays the same for so many renewals is a dead job's.
constexpr int kPatience = 10;

/// Opened afresh, which is when a network file system looks at its server.
std::string claim_in(const Path& path) { return read_input(path, 1 << 12); }

}  // namespace

Locking try_lock(const File& file) {
  if (flock(file.descriptor(), LOCK_EX | LOCK_NB) == 0) return Locking::held;
  return errno == EWOULDBLOCK ? Locking::taken : Locking::unsupported;
}

RunLock::RunLock(const Path& path) : file_(File::edit(path)) {
  const Locking locking = try_lock(file_);
  if (locking == Locking::taken) fail_as_taken();
  if (locking == Locking::unsupported) {
    Console(true).say(
        "warning: {}: this file system has no locks, so a claim that is renewed every second stands in for one",
        path.string());
  }
  // Its holder may be on a host that has no locks, although this one has.
  const std::string found = claim_in(path);
  if (!found.empty()) Console(true).say("{}: is claimed; waiting {} s for a sign of life", path.string(), kPatience);
  for (int waited = 0; !found.empty() && waited < kPatience; ++waited) {
    std::this_thread::sleep_for(kRenewal);
    const std::string now = claim_in(path);
    if (now.empty()) break;
    if (now != found) fail_as_taken();
  }
  if (!found.empty()) file_.truncate(0);
  if (locking == Locking::unsupported) claim_without_lock();
}

RunLock::~RunLock() {
  if (!renewer_.joinable()) return;
  renewer_ = {};
  // If this fails, the next job only has to wait.
  if (!is_lost_) std::ignore = ftruncate(file_.descriptor(), 0);
}

void RunLock::claim_without_lock() {
  holder_ = fmt::format("{} process {}", own_placement().host, getpid());
  // Of two jobs that claim at once, the later writer's claim is the one that stays.
  if (!renew()) fail_as_taken();
  std::this_thread::sleep_for(kRenewal);
  if (!renew()) fail_as_taken();
  renewer_ = std::jthread([this](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any sleeper;
    while (!is_lost_ && !sleeper.wait_for(lock, stop, kRenewal, [&] { return stop.stop_requested(); })) {
      try {
        is_lost_ = !renew();
      } catch (const Error&) {
        // A disk that keeps failing also stops the ledger, with a better message.
        continue;
      }
    }
  });
}

bool RunLock::renew() {
  if (claim_in(file_.path()) != claim_) return false;
  // Of one length, so that each claim replaces the last whole.
  const std::string next = fmt::format("{:<299.299} {:>19}\n", holder_, ++renewals_);
  file_.write(0, std::as_bytes(std::span(next)));
  claim_ = next;
  file_.sync();
  return true;
}

void RunLock::fail_as_taken() const {
  fail(Exit::failed, "{}: another job is writing this run; wait for it, or choose another folder",
       file_.path().parent_path().string());
}

void RunLock::require_held() const {
  if (is_lost_) fail_as_taken();
}

}  // namespace lockstep
