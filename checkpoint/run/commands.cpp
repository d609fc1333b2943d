#include "checkpoint/run/commands.h"

#include <unistd.h>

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
  std::string command = command_on("train", run);
  for (const std::string& ranks : values_of(arguments, "--ranks")) {
    if (ranks != "1") command = fmt::format("mpirun -np {} {}", shell_word(ranks), command);
  }
  for (const std::string& word : more) command += " " + shell_word(word);
  for (const char* option : {"--exclude", "--spares"}) {
    for (const std::string& value : values_of(arguments, option))
      command += fmt::format(" {} {}", option, shell_word(value));
  }
  return command;
}

}  // namespace lockstep
