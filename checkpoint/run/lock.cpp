#include "checkpoint/run/lock.h"

#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <condition_variable>
#include <mutex>

#include "kernels/devices/device.h"
#include "kernels/support/console.h"

namespace lockstep {
namespace {

constexpr std::chrono::seconds kRenewal{1};
/// A claim that stays the same for so many renewals is a dead job's.
constexpr int kPatience = 10;

/// Opened afresh, which is when a network file system looks at its server.
std::string claim_in(const Path& path) { return read_input(path, 1 << 12); }

}  // namespace

bool is_claimed(const Path& lock) {
  std::error_code none;
  return std::filesystem::is_regular_file(lock, none) && !claim_in(lock).empty();
}

std::optional<std::string> living_holder(const Path& lock) {
  constexpr std::string_view kProcess = ", process ";
  std::error_code none;
  const std::string claim = is_claimed(lock) ? claim_in(lock) : "";
  const size_t host = claim.find(" on "), process = claim.find(kProcess);
  if (host == std::string::npos || process == std::string::npos || process < host) return std::nullopt;
  const std::string holder = claim.substr(host + 4, claim.find(' ', process + kProcess.size()) - host - 4);
  for (int look = 0; look < 30; ++look) {
    std::this_thread::sleep_for(std::chrono::milliseconds(kRenewal) / 10);
    if (const std::string now = claim_in(lock); now != claim) return now.empty() ? std::nullopt : std::optional(holder);
    // A claim that is this old is a dead job's, whatever the clocks of two hosts may say.
    if (std::filesystem::file_time_type::clock::now() - std::filesystem::last_write_time(lock, none) >
        std::chrono::hours(1))
      break;
  }
  return std::nullopt;
}

Locking try_lock(const File& file) {
  if (flock(file.descriptor(), LOCK_EX | LOCK_NB) == 0) return Locking::held;
  return errno == EWOULDBLOCK ? Locking::taken : Locking::unsupported;
}

RunLock::RunLock(const Path& path) : file_(File::edit(path)) {
  const Locking locking = try_lock(file_);
  if (locking == Locking::taken) fail_as_taken();
  const bool has_lock = locking == Locking::held;
  if (!has_lock) {
    Console(true).say(
        "warning: {}: this file system has no locks, so a claim that is renewed every second stands in for one",
        path.string());
  }
  const std::string kind = fmt::format("{} on {}, ", has_lock ? "locked" : "claimed", host_name());
  holder_ = fmt::format("{}process {}", kind, getpid());
  // If a job on this host had the lock that this one now has, it is dead.
  if (const std::string found = claim_in(path); !found.empty() && !(has_lock && found.starts_with(kind)))
    outwait(found);
  file_.truncate(0);
  if (!renew()) fail_as_taken();
  // Of two jobs that claim at once, the later writer's claim is the one that stays.
  if (!has_lock) std::this_thread::sleep_for(kRenewal);
  if (!renew()) fail_as_taken();
  keep_renewing();
}

RunLock::~RunLock() {
  renewer_ = {};
  // If this fails, the next job only has to wait.
  if (!is_lost_) std::ignore = ftruncate(file_.descriptor(), 0);
}

void RunLock::outwait(const std::string& claim) const {
  Console(true).say("{}: is claimed; waiting {} s for a sign of life", file_.path().string(), kPatience);
  for (int waited = 0; waited < kPatience; ++waited) {
    std::this_thread::sleep_for(kRenewal);
    const std::string now = claim_in(file_.path());
    if (now.empty()) return;
    if (now != claim) fail_as_taken();
  }
}

void RunLock::keep_renewing() {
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
  // Closing the file is what sends the write to such a server.
  File::edit(file_.path()).write(0, std::as_bytes(std::span(next)));
  claim_ = next;
  return true;
}

void RunLock::fail_as_taken() const {
  fail(Exit::failed, "{}: another job is writing this run; stop it, or wait for it to end",
       file_.path().parent_path().string());
}

void RunLock::require_held() const {
  if (is_lost_) fail_as_taken();
}

}  // namespace lockstep
