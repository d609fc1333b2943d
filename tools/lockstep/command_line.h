// How a subcommand declares its arguments. CLI11 stays behind this file.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/support/error.h"

namespace CLI {
class App;
}

namespace lockstep {

class Job;

/// Each variable must outlive the parsing. A name is `--flag`, or a word in capitals for a positional argument.
class Arguments {
 public:
  explicit Arguments(CLI::App& app) : app_(app) {}

  void required(const std::string& name, std::string& value, const std::string& help);
  void optional(const std::string& name, std::optional<std::string>& value, const std::string& placeholder,
                const std::string& help);
  void repeated(const std::string& name, std::vector<std::string>& values, const std::string& placeholder,
                const std::string& help);
  void integer(const std::string& name, std::optional<int64_t>& value, int64_t least, int64_t most,
               const std::string& help);
  void real(const std::string& name, double& value, const std::string& help);
  void duration(const std::string& name, std::optional<double>& seconds, const std::string& help);
  /// Above 0, and without a unit in seconds.
  void seconds(const std::string& name, double& value, const std::string& help);
  /// Above 0 and below 1.
  void probability(const std::string& name, double& value, const std::string& help);
  void flag(const std::string& name, bool& value, const std::string& help);

 private:
  CLI::App& app_;
};

class Command {
 public:
  struct Help {
    std::string name;
    std::string summary;
    std::string example;
    /// Whether it takes --device and the options that go with it.
    bool computes = false;
  };

  virtual ~Command() = default;
  virtual Help help() const = 0;
  virtual void declare(Arguments& arguments) = 0;
  virtual Exit run(Job& job) = 0;
};

/// What every subcommand takes.
struct CommonOptions {
  bool json = false;
  std::optional<std::string> device;
  std::optional<int64_t> threads;
  std::optional<std::string> kernels;
  double timeout_seconds = 1800;
};

struct Invocation {
  /// Null if the command line only asked for `text`: help, or the version.
  Command* command = nullptr;
  std::string text;
};

Invocation parse_command_line(int argc, const char* const* argv, const std::vector<std::unique_ptr<Command>>& commands,
                              CommonOptions& common);

/// What the manual page and the completion are made from.
struct Usage {
  struct Argument {
    std::string name;
    /// Empty for a flag and for a positional argument.
    std::string placeholder;
    std::string help;
    bool is_required = false;

    bool is_option() const { return name.starts_with('-'); }
  };
  Command::Help help;
  std::vector<Argument> arguments;
};

extern const char* const kSummary;
std::vector<Usage> usage_of(const std::vector<std::unique_ptr<Command>>& commands);

std::vector<std::unique_ptr<Command>> all_commands();
std::unique_ptr<Command> train_subcommand();
std::unique_ptr<Command> triage_subcommand();
std::unique_ptr<Command> reproduce_subcommand();
std::unique_ptr<Command> rewind_subcommand();
std::unique_ptr<Command> diff_subcommand();
std::unique_ptr<Command> inspect_subcommand();
std::unique_ptr<Command> log_subcommand();
std::unique_ptr<Command> eval_subcommand();
std::unique_ptr<Command> sample_subcommand();
std::unique_ptr<Command> infer_subcommand();
std::unique_ptr<Command> export_subcommand();
std::unique_ptr<Command> campaign_subcommand();
std::unique_ptr<Command> scan_subcommand();
std::unique_ptr<Command> links_subcommand();
std::unique_ptr<Command> sentinel_subcommand();
std::unique_ptr<Command> telemetry_subcommand();
std::unique_ptr<Command> fleet_subcommand();
std::unique_ptr<Command> quarantine_subcommand();
std::unique_ptr<Command> doctor_subcommand();
std::unique_ptr<Command> generate_subcommand();

}  // namespace lockstep
