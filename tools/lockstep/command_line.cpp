#include "tools/lockstep/command_line.h"

#include <CLI/CLI.hpp>

#include "kernels/cpu/cpu.h"
#include "kernels/support/text.h"
#include "tools/lockstep/version.h"

namespace lockstep {
namespace {

void declare_common(Arguments& arguments, CommonOptions& common, bool computes) {
  arguments.flag("--json", common.json, "Print the result as JSON");
  if (!computes) return;
  arguments.optional("--device", common.device, "DEVICE",
                     "cpu, cuda, or a GPU's UUID (default: cuda if there is a GPU)");
  arguments.seconds("--timeout", common.timeout_seconds,
                    "How long to wait for a GPU or for another rank before naming it and failing (default: 30m)");
  arguments.integer("--threads", common.threads, 1, 1024, "Threads for each rank (default: its share of the cores)");
  arguments.optional("--kernels", common.kernels, "NAME",
                     "CPU kernels: auto, " + join(cpu_kernel_sets(), ", ") + "; all give the same bits");
}

CLI::App& add_command(CLI::App& app, Command& command, CommonOptions& common) {
  const Command::Help help = command.help();
  CLI::App& own = *app.add_subcommand(help.name, help.summary)->footer("Example:\n  " + help.example);
  Arguments arguments(own);
  command.declare(arguments);
  declare_common(arguments, common, help.computes);
  return own;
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

void Arguments::seconds(const std::string& name, double& value, const std::string& help) {
  const auto set = [=, &value](const std::string& text) {
    value = parse_duration(text).value_or(parse_real(text).value_or(0));
    if (value <= 0) refuse("{} must be a time above 0, such as 90, 30s or 10m, not '{}'", name, text);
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

const char* const kSummary =
    "Trains transformers bit for bit the same on any number of devices, and finds the device that miscomputed.";

std::vector<std::unique_ptr<Command>> all_commands() {
  std::vector<std::unique_ptr<Command>> commands;
  for (const auto make :
       {train_subcommand,     triage_subcommand,   reproduce_subcommand,  rewind_subcommand, diff_subcommand,
        inspect_subcommand,   log_subcommand,      eval_subcommand,       sample_subcommand, infer_subcommand,
        export_subcommand,    campaign_subcommand, scan_subcommand,       links_subcommand,  sentinel_subcommand,
        telemetry_subcommand, fleet_subcommand,    quarantine_subcommand, doctor_subcommand, generate_subcommand}) {
    commands.push_back(make());
  }
  return commands;
}

std::vector<Usage> usage_of(const std::vector<std::unique_ptr<Command>>& commands) {
  CLI::App app;
  CommonOptions common;
  std::vector<Usage> usages;
  for (const auto& command : commands) {
    Usage& usage = usages.emplace_back(Usage{command->help(), {}});
    const CLI::App& own = add_command(app, *command, common);
    for (const CLI::Option* option : own.get_options()) {
      if (option == own.get_help_ptr()) continue;
      usage.arguments.push_back({option->get_name(), option->get_expected_max() == 0 ? "" : option->get_type_name(),
                                 option->get_description(), option->get_required()});
    }
  }
  return usages;
}

Invocation parse_command_line(int argc, const char* const* argv, const std::vector<std::unique_ptr<Command>>& commands,
                              CommonOptions& common) {
  CLI::App app(kSummary, "lockstep");
  app.footer(
      "Examples:\n"
      "  mpirun -np 4 lockstep train gpt2.yaml --out runs/a    train, or go on with the run\n"
      "  lockstep triage runs/a                                replay it, and name a device that miscomputed\n"
      "  lockstep train --help                                 a command's options");
  bool wants_version = false;
  app.add_flag("--version", wants_version, "Print the version, commit, formats and back ends");
  app.add_flag("--json", common.json, "Print it as JSON");
  app.require_subcommand(0, 1);
  std::vector<std::string> names;
  names.reserve(commands.size());
  for (const auto& command : commands) names.push_back(add_command(app, *command, common).get_name());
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
  return {nullptr, !wants_version ? app.help() : common.json ? versions() + "\n" : describe_version()};
}

}  // namespace lockstep
