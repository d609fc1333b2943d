#include "triage/campaign/instruction/child.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <sstream>
#include <system_error>
#include <thread>
#include <vector>

#include "kernels/support/console.h"
#include "kernels/support/error.h"

namespace lockstep::campaign {
namespace {

/// One that is blocked takes no processor time.
constexpr double kMostBlockedSeconds = 60;
constexpr int kAnswer = 3;

/// A wrong address must not reach MPI's shared memory, nor a wrong descriptor a socket.
void isolate(int answer) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit none{0, 0};
  setrlimit(RLIMIT_CORE, &none);
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) std::signal(signal, SIG_DFL);
  std::vector<std::pair<uintptr_t, uintptr_t>> shared;
  {
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
      uintptr_t first = 0, end = 0;
      char dash = 0;
      std::string rights;
      std::istringstream(line) >> std::hex >> first >> dash >> end >> rights;
      if (rights == "rw-s") shared.emplace_back(first, end);
    }
  }
  for (const auto& [first, end] : shared) munmap(reinterpret_cast<void*>(first), end - first);
  dup2(answer, kAnswer);
  closefrom(kAnswer + 1);
  const int nowhere = open("/dev/null", O_RDWR);
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere, standard);
}

std::string cause_of(int signal) {
  if (signal == SIGSEGV || signal == SIGBUS) return "bad address";
  return signal == SIGILL || signal == SIGTRAP ? "illegal instruction"
         : signal == SIGFPE                    ? "arithmetic fault"
                                               : "abort";
}

}  // namespace

Child::Child(const std::function<std::string()>& work) : answer_(memfd_create("answer", MFD_CLOEXEC)) {
  if (answer_ >= 0) id_ = fork();
  if (id_ < 0) {
    const std::string cause = std::generic_category().message(errno);
    if (answer_ >= 0) close(answer_);
    fail(Exit::failed, "cannot start a process for a trial: {}", cause);
  }
  if (id_ > 0) return;
  try {
    isolate(answer_);
    const std::string answer = work();
    _exit(pwrite(kAnswer, answer.data(), answer.size(), 0) == std::ssize(answer) ? 0 : 1);
  } catch (...) {
    _exit(1);
  }
}

Child::~Child() {
  if (!has_ended_) kill(id_, SIGKILL);
  while (!has_ended_) next_status();
  close(answer_);
}

int Child::next_status() {
  int status = 0;
  pid_t found = 0;
  while ((found = waitpid(id_, &status, 0)) < 0 && errno == EINTR) continue;
  has_ended_ = found < 0 || !WIFSTOPPED(status);
  return status;
}

Child::End Child::wait(double most_seconds) {
  const auto used = [&] {
    clockid_t clock{};
    timespec time{};
    if (clock_getcpuclockid(id_, &clock) == 0) clock_gettime(clock, &time);
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
  };
  const double deadline = used() + most_seconds;
  const Stopwatch watch;
  int status = 0;
  while (waitpid(id_, &status, WNOHANG) == 0) {
    if (used() > deadline || watch.seconds() > kMostBlockedSeconds + 10 * most_seconds) return {"", "hang"};
    std::this_thread::sleep_for(std::chrono::microseconds(300));
  }
  // A traced child stops at the signal that would end it.
  has_ended_ = !WIFSTOPPED(status);
  if (!WIFEXITED(status)) return {"", cause_of(has_ended_ ? WTERMSIG(status) : WSTOPSIG(status))};
  std::string answer(std::clamp<off_t>(lseek(answer_, 0, SEEK_END), 0, 1 << 24), '\0');
  if (WEXITSTATUS(status) != 0 || answer.empty() ||
      pread(answer_, answer.data(), answer.size(), 0) != std::ssize(answer))
    return {"", "abort"};
  return {answer, ""};
}

}  // namespace lockstep::campaign
