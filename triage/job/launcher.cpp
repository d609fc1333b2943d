#include "triage/job/launcher.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>
#include <system_error>

#include "kernels/support/text.h"

namespace lockstep {
namespace {

constexpr int kRequests = 3;

/// This process's own, without what would tell the script that it is a rank of this launch.
std::vector<std::string> environment_for(const Value& setup) {
  constexpr std::array kOfALauncher = {"OMPI_", "PMI_",        "PMIX_",       "MV2_",           "TORCHELASTIC_",
                                       "RANK=", "LOCAL_RANK=", "WORLD_SIZE=", "LOCKSTEP_TRIAL="};
  std::map<std::string, std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (std::ranges::none_of(kOfALauncher, [&](const char* prefix) { return text.starts_with(prefix); }))
      variables[std::string(text.substr(0, text.find('=')))] = text.substr(text.find('=') + 1);
  }
  for (const auto& [name, value] : setup["environment"].members()) {
    const std::string own = variables[name];
    variables.erase(name);
    if (!value.is_null()) variables[name] = value.text() + (name == "PYTHONPATH" && !own.empty() ? ":" + own : "");
  }
  std::vector<std::string> entries;
  entries.reserve(variables.size());
  for (const auto& [name, value] : variables) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

}  // namespace

Value job_setup(const LaunchRecord& launch) {
  try {
    Value setup = parse_json(launch.setup, "its text")["job"];
    job_command(setup);
    for (const char* key : {"on_gpu", "is_sharded", "has_launcher"}) setup[key].boolean();
    for (const char* key : {"threads", "script"}) setup[key].integer();
    return setup;
  } catch (const Error& error) {
    fail(Exit::damaged, "the ledger's account of a launch is malformed: {}", error.what());
  }
}

std::string job_command(const Value& setup) {
  std::string command = fmt::format("cd {} &&", shell_word(setup["folder"].text()));
  for (const auto& [name, value] : setup["environment"].members()) {
    if (!value.is_null()) command += fmt::format(" {}={}", shell_word(name), shell_word(value.text()));
  }
  command += " " + shell_word(setup["python"].text());
  for (const Value& word : setup["words"].items()) command += " " + shell_word(word.text());
  return command;
}

Launcher::Launcher(const Value& setup, Path log) : log_(std::move(log)) {
  std::vector<std::string> words = {setup["python"].text(), "-m", "lockstep.replay"};
  std::vector<std::string> environment = environment_for(setup);
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    fail(Exit::failed, "cannot make a socket: {}", std::generic_category().message(errno));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], kRequests);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log_.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  posix_spawn_file_actions_addchdir_np(&actions, setup["folder"].text().c_str());
  const int error = posix_spawn(&process_, words[0].c_str(), &actions, nullptr, pointers_to(words).data(),
                                pointers_to(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  socket_ = ends[0];
  if (error == 0) return;
  close(socket_);
  fail(Exit::inconclusive, "cannot start {} in {}: {}; a replay needs the job's Python and folder where they were",
       words[0], setup["folder"].text(), std::generic_category().message(error));
}

Launcher::~Launcher() {
  close(socket_);
  waitpid(process_, nullptr, 0);
}

Value Launcher::ask(const Value& request) {
  const std::string line = to_json(request) + "\n";
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t sent = send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) break;
    rest.remove_prefix(std::max<ssize_t>(sent, 0));
  }
  std::string answer;
  for (std::array<char, 1 << 16> chunk{}; !answer.ends_with('\n');) {
    const ssize_t got = read(socket_, chunk.data(), chunk.size());
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) {
      constexpr size_t kTail = 1500;
      const std::string output = read_input(log_, int64_t{1} << 30);
      return Value::map({{"error", "the job's Python ended before it had answered. Its output ends:\n" +
                                       output.substr(output.size() - std::min(kTail, output.size()))}});
    }
    answer.append(chunk.data(), got);
  }
  return parse_json(answer, "the replay's answer");
}

}  // namespace lockstep
