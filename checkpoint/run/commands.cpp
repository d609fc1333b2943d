#include "checkpoint/run/commands.h"

#include <unistd.h>

#include <set>
#include <sstream>

#include "kernels/support/text.h"

namespace lockstep {

std::string program_word() {
  std::error_code none;
  const Path own = std::filesystem::read_symlink("/proc/self/exe", none);
  // Inside a PyTorch job the program is Python.
  if (!own.filename().string().starts_with("lockstep") || !std::filesystem::exists(own, none)) return "lockstep";
  const char* folders = std::getenv("PATH");
  std::istringstream list(folders != nullptr ? folders : "");
  for (std::string folder; std::getline(list, folder, ':');) {
    const Path found = Path(folder) / "lockstep";
    if (!found.is_absolute() || access(found.c_str(), X_OK) != 0 || std::filesystem::is_directory(found, none))
      continue;
    if (std::filesystem::equivalent(found, own, none)) return "lockstep";
    break;
  }
  return shell_word(own.string());
}

std::string path_word(const Path& path) {
  std::error_code none;
  const Path whole = std::filesystem::absolute(path, none), direct = std::filesystem::weakly_canonical(whole, none);
  return shell_word((none ? whole : direct).string());
}

std::string command_on(std::string_view subcommand, const Path& run) {
  return fmt::format("{} {} {}", program_word(), subcommand, path_word(run));
}

std::vector<std::string> values_of(const std::vector<std::string>& arguments, std::string_view option) {
  std::vector<std::string> values;
  for (size_t i = 1; i < arguments.size(); ++i) {
    if (arguments[i - 1] == option) values.push_back(arguments[i]);
  }
  return values;
}

std::string train_command(const Path& run, const std::vector<std::string>& arguments,
                          const std::vector<std::string>& more) {
  const auto number = [&](std::string_view option, int64_t otherwise) {
    const std::vector<std::string> values = values_of(arguments, option);
    return values.empty() ? otherwise : parse_integer(values.back()).value_or(otherwise);
  };
  const int64_t ranks = number("--ranks", 1);
  std::string command = (ranks > 1 ? fmt::format("mpirun -np {} ", ranks) : "") + command_on("train", run);
  for (const std::string& word : more) command += " " + shell_word(word);
  const std::vector<std::string> newly = values_of(more, "--exclude");
  std::set<std::string> excluded(newly.begin(), newly.end());
  for (const std::string& device : values_of(arguments, "--exclude")) {
    if (excluded.insert(device).second) command += " --exclude " + shell_word(device);
  }
  // Without new exclusions, the launch is one that has been accepted before.
  const int64_t left = newly.empty() ? ranks : ranks - std::ssize(excluded);
  if (const int64_t spares = std::min(number("--spares", 0), left - 1); spares > 0)
    command += fmt::format(" --spares {}", spares);
  if (left < 1) command += "  # on another machine";
  return command;
}

}  // namespace lockstep
