#include "tools/lockstep/command_line.h"

#include <CLI/CLI.hpp>

#include "checkpoint/checkpoint.h"
#include "checkpoint/frames.h"
#include "kernels/cpu/cpu.h"
#include "kernels/cuda/cuda.h"
#include "kernels/support/text.h"
#include "kernels/support/value.h"

namespace lockstep {
namespace {

void declare_common(Arguments& arguments, CommonOptions& common, bool computes) {
  arguments.flag("--json", common.json, "Print the result as JSON");
  if (!computes) return;
  arguments.optional("--device", common.device, "DEVICE",
                     "cpu, cuda, or a GPU's UUID (default: cuda if there is a GPU)");
  arguments.real("--timeout", common.timeout_seconds,
                 "Seconds to wait for a GPU or for a sum among GPUs (default: 1800)");
  arguments.integer("--threads", common.threads, 1, 1024, "Threads for each rank (default: its share of the cores)");
  arguments.optional("--kernels", common.kernels, "NAME",
                     "CPU kernels: auto, " + join(cpu_kernel_sets(), ", ") + "; all give the same bits");
}

std::string version_text() {
  return fmt::format("lockstep {}\nledger format {}, checkpoint format {}, numerics {}\nCPU kernels: {}\nCUDA: {}\n",
                     version(), kLedgerFormatVersion, kCheckpointFormatVersion, kNumericsVersion,
                     join(cpu_kernel_sets(), ", "), cuda_build().empty() ? "none" : cuda_build());
}

}  // namespace

void Arguments::required(const std::string& name, std::string& value, const std::string& help) {
  app_.add_option(name, value, help)->required()->type_name("");
}

void Arguments::optional(const std::string& name, std::optional<std::string>& value, const std::string& placeholder,
                         const std::string& help) {
  app_.add_option_function<std::string>(
          name, [&value](const std::string& text) { value = text; }, help)
      ->type_name(placeholder);
}

void Arguments::repeated(const std::string& name, std::vector<std::string>& values, const std::string& placeholder,
                         const std::string& help) {
  CLI::Option* option = app_.add_option(name, values, help)->type_name(placeholder);
  if (name.starts_with('-')) option->allow_extra_args(false);
}

void Arguments::integer(const std::string& name, std::optional<int64_t>& value, int64_t least, int64_t most,
                        const std::string& help) {
  const auto set = [=, &value](const std::string& text) {
    value = parse_integer(text);
    if (!value || *value < least) refuse("{} must be a whole number, {} or more, not '{}'", name, least, text);
    if (*value > most) refuse("{} must be {} at most, not {}", name, most, text);
  };
  CLI::Option* option = app_.add_option_function<std::string>(name, set, help);
  option->type_name(name.starts_with('-') ? "N" : "")->required(!name.starts_with('-'));
}

void Arguments::real(const std::string& name, double& value, const std::string& help) {
  const auto set = [=, &value](const std::string& text) {
    value = parse_real(text).value_or(-1);
    if (value < 0) refuse("{} must be a number, 0 or more, not '{}'", name, text);
  };
  app_.add_option_function<std::string>(name, set, help)->type_name("X");
}

void Arguments::duration(const std::string& name, std::optional<double>& seconds, const std::string& help) {
  const auto set = [=, &seconds](const std::string& text) {
    seconds = parse_duration(text);
    if (!seconds) refuse("{} must be a time such as 30s, 10m or 4h, not '{}'", name, text);
  };
  app_.add_option_function<std::string>(name, set, help)->type_name("TIME");
}

void Arguments::probability(const std::string& name, double& value, const std::string& help) {
  const auto set = [=, &value](const std::string& text) {
    value = parse_real(text).value_or(0);
    if (value <= 0 || value >= 1) refuse("{} must be above 0 and below 1, not '{}'", name, text);
  };
  app_.add_option_function<std::string>(name, set, help)->type_name("P");
}

void Arguments::flag(const std::string& name, bool& value, const std::string& help) {
  app_.add_flag(name, value, help);
}

std::string version() { return LOCKSTEP_VERSION; }

std::string versions() {
  return to_json(Value::map({{"lockstep", version()},
                             {"numerics", kNumericsVersion},
                             {"cuda", cuda_build().empty() ? Value() : Value(cuda_build())}}));
}

Invocation parse_command_line(int argc, const char* const* argv, const std::vector<std::unique_ptr<Command>>& commands,
                              CommonOptions& common) {
  CLI::App app(
      "Trains transformers bit for bit the same on any number of devices, and finds the device that miscomputed.",
      "lockstep");
  bool wants_version = false;
  app.add_flag("--version", wants_version, "Print the version");
  app.require_subcommand(0, 1);
  std::vector<std::string> names;
  for (const auto& command : commands) {
    const Command::Help help = command->help();
    Arguments arguments(*app.add_subcommand(help.name, help.summary)->footer("Example:\n  " + help.example));
    command->declare(arguments);
    declare_common(arguments, common, help.computes);
    names.push_back(help.name);
  }
  const std::string first = argc > 1 ? argv[1] : "";
  const bool is_command = std::ranges::count(names, first) > 0;
  if (!first.starts_with('-') && !is_command) {
    const std::string near = suggestion(first, names);
    refuse("{}{}", first.empty() ? "no command" : "unknown command '" + first + "'",
           near.empty() ? "; choose one of " + join(names, ", ") : near);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    return {nullptr, app.help()};
  } catch (const CLI::ParseError& error) {
    refuse("{}; see 'lockstep {}--help'", error.what(), is_command ? first + " " : "");
  }
  for (const auto& command : commands) {
    if (app.got_subcommand(command->help().name)) return {command.get(), {}};
  }
  return {nullptr, wants_version ? version_text() : app.help()};
}

}  // namespace lockstep
