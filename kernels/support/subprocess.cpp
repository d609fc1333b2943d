#include "kernels/support/subprocess.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <system_error>

namespace lockstep {
namespace {

constexpr int kRequests = 3;

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

}  // namespace

Subprocess::Environment Subprocess::own_environment() {
  constexpr std::array kOfALauncher = {"OMPI_", "PMI_",        "PMIX_",       "MV2_",           "TORCHELASTIC_",
                                       "RANK=", "LOCAL_RANK=", "WORLD_SIZE=", "LOCKSTEP_TRIAL="};
  Environment variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (std::ranges::none_of(kOfALauncher, [&](const char* prefix) { return text.starts_with(prefix); }))
      variables[std::string(text.substr(0, text.find('=')))] = text.substr(text.find('=') + 1);
  }
  return variables;
}

Subprocess::Subprocess(std::vector<std::string> words, const Environment& environment, const Path& folder, Path log)
    : log_(std::move(log)) {
  std::vector<std::string> entries;
  entries.reserve(environment.size());
  for (const auto& [name, value] : environment) entries.push_back(fmt::format("{}={}", name, value));
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    fail(Exit::failed, "cannot make a socket: {}", std::generic_category().message(errno));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], kRequests);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log_.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  const int error = posix_spawnp(&process_, words[0].c_str(), &actions, nullptr, pointers_to(words).data(),
                                 pointers_to(entries).data());
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  socket_ = ends[0];
  if (error == 0) return;
  close(socket_);
  throw std::system_error(error, std::generic_category());
}

Subprocess::~Subprocess() {
  close(socket_);
  while (waitpid(process_, nullptr, 0) < 0 && errno == EINTR) continue;
}

std::optional<Value> Subprocess::ask(const Value& request, std::optional<double> timeout_seconds) {
  const std::string line = to_json(request) + "\n";
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t sent = send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) break;
    rest.remove_prefix(std::max<ssize_t>(sent, 0));
  }
  pollfd readable{socket_, POLLIN, 0};
  if (timeout_seconds && ::poll(&readable, 1, static_cast<int>(std::min(*timeout_seconds * 1e3, 2e9))) == 0) {
    has_timed_out_ = true;
    kill(process_, SIGKILL);
    return std::nullopt;
  }
  std::string answer;
  for (std::array<char, 1 << 16> chunk{}; !answer.ends_with('\n');) {
    const ssize_t got = read(socket_, chunk.data(), chunk.size());
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) return std::nullopt;
    answer.append(chunk.data(), got);
  }
  return parse_json(answer, "a program's answer");
}

std::string Subprocess::end_of_output() const {
  constexpr size_t kTail = 1500;
  const std::string output = read_input(log_, int64_t{1} << 30);
  return output.substr(output.size() - std::min(kTail, output.size()));
}

}  // namespace lockstep
