#include "trainer/monitor/events.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <system_error>
#include <thread>

#include "kernels/support/console.h"
#include "kernels/support/error.h"

namespace lockstep {
namespace {

constexpr double kMostSeconds = 60;

bool is_program(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

/// Without the launcher's variables, which would make a `lockstep` in the program take itself for a rank of this job.
std::vector<char*> environment() {
  std::vector<char*> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!text.starts_with("OMPI_") && !text.starts_with("PMI") && !text.starts_with("SLURM_STEP_NUM_TASKS="))
      entries.push_back(*entry);
  }
  entries.push_back(nullptr);
  return entries;
}

/// Input comes from a file in memory, so a program that does not read it blocks nobody. Output goes to stderr, so
/// that stdout stays the run's result.
pid_t start(std::vector<std::string> command, const std::string& input) {
  const int file = memfd_create("event", MFD_CLOEXEC);
  int status = file >= 0 && pwrite(file, input.data(), input.size(), 0) == std::ssize(input) ? 0 : errno;
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, file, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  pid_t child = 0;
  if (status == 0) status = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environment().data());
  posix_spawn_file_actions_destroy(&actions);
  if (file >= 0) close(file);
  if (status != 0) fail(Exit::failed, "cannot be started: {}", std::generic_category().message(status));
  return child;
}

void finish(pid_t child) {
  const Stopwatch watch;
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (watch.seconds() > kMostSeconds) {
      kill(child, SIGKILL);
      waitpid(child, &status, 0);
      fail(Exit::failed, "was ended after {} s", kMostSeconds);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  if (WIFSIGNALED(status)) fail(Exit::failed, "was ended by signal {}", WTERMSIG(status));
  if (WEXITSTATUS(status) != 0) fail(Exit::failed, "exited with {}", WEXITSTATUS(status));
}

}  // namespace

void EventHook::check(const std::string& place) const {
  if (command_.empty()) return;
  const std::string& program = command_.front();
  const char* search = std::getenv("PATH");
  std::istringstream folders(search != nullptr ? search : "/bin:/usr/bin");
  if (program.front() == '/' && is_program(program)) return;
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (is_program(std::filesystem::path(folder) / program)) return;
  }
  refuse("{}: guard.on_event: '{}' is not a program that can be run{}", place, program,
         program.find(' ') != std::string::npos ? "; give arguments as a list, such as [page, --urgent]" : "");
}

void EventHook::send(const Value& event) {
  if (command_.empty()) return;
  running_ =
      std::async(std::launch::async, [this, before = std::move(running_), line = to_json(event) + "\n"]() mutable {
        if (before.valid()) before.get();
        try {
          finish(start(command_, line));
        } catch (const Error& error) {
          Console(true).say("warning: guard.on_event: {} {}", command_.front(), error.what());
        }
      });
}

}  // namespace lockstep
